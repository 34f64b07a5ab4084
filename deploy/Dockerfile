ARG BUILD_BASE=rust:1.95-bookworm
ARG RUNTIME_BASE=debian:bookworm-slim

# ONNX Runtime's makers ship its library in their Python wheel.
FROM ${BUILD_BASE} AS onnxruntime
ARG ONNXRUNTIME_VERSION=1.32.0
RUN apt-get update -qq \
    && apt-get install -y -qq --no-install-recommends python3-pip >/dev/null \
    && pip install -q --no-deps --target /wheel "onnxruntime==${ONNXRUNTIME_VERSION}" \
    && install -D /wheel/onnxruntime/capi/libonnxruntime.so.* /out/libonnxruntime.so \
    && cp /wheel/onnxruntime/LICENSE /wheel/onnxruntime/ThirdPartyNotices.txt /out

FROM ${BUILD_BASE} AS build
WORKDIR /source
COPY . .
# With ONNX Runtime in the image, tract would only slow the build.
RUN cargo build --locked --release --no-default-features --package tunefinch \
    && install -s target/release/tunefinch /usr/local/bin \
    && rm -rf target

FROM ${RUNTIME_BASE}
ARG USER_ID=1000
# abcm2ps engraves the explorer's scores. A new volume takes its owner from the folder it covers.
RUN apt-get update -qq \
    && apt-get install -y -qq --no-install-recommends abcm2ps ca-certificates >/dev/null \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -m 700 -o "${USER_ID}" -g "${USER_ID}" /var/lib/tunefinch /run/tunefinch /files
COPY --from=onnxruntime /out /opt/onnxruntime
COPY LICENSE /usr/share/doc/tunefinch/
COPY --from=build /usr/local/bin/tunefinch /usr/local/bin/
ENV TUNEFINCH_HOME=/var/lib/tunefinch ORT_DYLIB_PATH=/opt/onnxruntime/libonnxruntime.so
USER ${USER_ID}:${USER_ID}
WORKDIR /files
EXPOSE 7070 7071
ENTRYPOINT ["tunefinch"]
