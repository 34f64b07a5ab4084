//! Chooses what ort runs on: ONNX Runtime where there is one, and otherwise tract.

use std::env;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ort::environment::{Environment, EnvironmentBuilder};

use super::error::ModelError;

const LIBRARY_VARIABLE: &str = "ORT_DYLIB_PATH";
/// Without its development package, a Linux system has only the versioned name.
const SYSTEM_NAMES: [&str; 4] =
    ["libonnxruntime.so", "libonnxruntime.so.1", "libonnxruntime.dylib", "onnxruntime.dll"];

/// What ort runs a model on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    OnnxRuntime,
    Tract,
}

impl Backend {
    /// The name that a job reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::OnnxRuntime => "onnxruntime",
            Self::Tract => "tract",
        }
    }

    /// Some builds of ONNX Runtime upload telemetry unless this variable is set before they load.
    /// A program must call this while it has one thread.
    ///
    /// # Safety
    /// No other thread may be reading or writing the environment.
    #[allow(unsafe_code, reason = "the library reads nothing but the environment")]
    pub unsafe fn forbid_telemetry() {
        // SAFETY: the caller's promise.
        unsafe { env::set_var("ORT_DISABLE_TELEMETRY", "1") };
    }

    /// The back end, which is loaded on first use. The choice holds for the life of the process.
    pub fn get() -> Result<Self, ModelError> {
        Ok(runtime()?.backend)
    }
}

pub(super) struct Runtime {
    pub backend: Backend,
    pub environment: Environment,
}

pub(super) fn runtime() -> Result<&'static Runtime, ModelError> {
    static CHOSEN: OnceLock<Result<Runtime, String>> = OnceLock::new();
    CHOSEN.get_or_init(choose).as_ref().map_err(|reason| ModelError::Backend(reason.clone()))
}

fn choose() -> Result<Runtime, String> {
    if let Some(named) =
        env::var_os(LIBRARY_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from)
    {
        // ort would look for a relative path beside the executable first.
        let path = named.canonicalize().unwrap_or(named);
        return load(&path).map_err(|cause| format!("{LIBRARY_VARIABLE} does not load: {cause}"));
    }
    // ort cannot be asked twice: after one failure, it takes itself to be loaded.
    #[allow(unsafe_code, reason = "opening a library runs its initialisers")]
    // SAFETY: this is the library that ort is about to open.
    let found = SYSTEM_NAMES
        .iter()
        .find_map(|name| Some((name, unsafe { libloading::Library::new(*name) }.ok()?)));
    if let Some((name, _open)) = found
        && let Ok(runtime) = load(Path::new(name))
    {
        return Ok(runtime);
    }
    use_tract()
}

fn started(backend: Backend, builder: EnvironmentBuilder) -> Result<Runtime, String> {
    let environment = builder.with_telemetry(false).build().map_err(|error| error.to_string())?;
    Ok(Runtime { backend, environment })
}

fn load(library: &Path) -> Result<Runtime, String> {
    let explain = |error: ort::LoadDynamicError| match &error {
        ort::LoadDynamicError::Dlopen { error, .. } => error.source().unwrap_or(error).to_string(),
        _ => error.to_string(),
    };
    started(Backend::OnnxRuntime, ort::init_from(library).map_err(explain)?)
}

#[cfg(feature = "tract")]
fn use_tract() -> Result<Runtime, String> {
    ort::set_api(ort_tract::api());
    started(Backend::Tract, ort::init())
}

#[cfg(not(feature = "tract"))]
fn use_tract() -> Result<Runtime, String> {
    Err(format!(
        "this build has no tract, and ONNX Runtime was not found; \
         set {LIBRARY_VARIABLE} to its library"
    ))
}
