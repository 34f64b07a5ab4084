//! Makes the token and the TLS certificate that nodes are given.

use std::fs;
use std::path::{Path, PathBuf};

use rcgen::{CertificateParams, DnType, KeyPair};
use rustls_pki_types::CertificateDer;
use rustls_pki_types::pem::PemObject;
use tunefinch_proto::Token;
use webpki::EndEntityCert;

use crate::durable::write_durably;
use crate::home::{CERTIFICATE, PRIVATE_KEY, TOKEN, at};
use crate::{Home, HomeError};

/// Every certificate made here has this name, since a coordinator cannot know the addresses by
/// which it will be reached. A node that believes only that certificate needs no other proof.
pub const OWN_NAME: &str = "tunefinch-coordinator";

/// A certificate chain and its private key, in PEM.
pub struct Tls {
    pub certificate: Vec<u8>,
    pub key: Vec<u8>,
}

/// Where the certificate that goes with a token is kept.
pub fn certificate_beside(token_file: &Path) -> PathBuf {
    token_file.with_file_name(CERTIFICATE)
}

/// Whether the first certificate in `pem` was made here.
pub fn is_own_certificate(pem: &[u8]) -> bool {
    let Ok(der) = CertificateDer::from_pem_slice(pem) else { return false };
    EndEntityCert::try_from(&der)
        .is_ok_and(|certificate| certificate.valid_dns_names().any(|name| name == OWN_NAME))
}

/// Writes a token, a certificate and its key in `folder`, and keeps any that are there. `names`
/// are other hosts and addresses for the certificate to name.
pub fn ensure_all(folder: &Path, names: &[String]) -> Result<(), HomeError> {
    fs::create_dir_all(folder).map_err(at(folder))?;
    ensure_token(&folder.join(TOKEN))?;
    ensure_certificate(&folder.join(CERTIFICATE), &folder.join(PRIVATE_KEY), names)?;
    Ok(())
}

pub(crate) fn ensure_token(path: &Path) -> Result<Token, HomeError> {
    if is_free(path) {
        // The thread's generator is a cryptographic one, seeded by the system.
        let secret: [u8; 32] = rand::random();
        write(path, &format!("{}\n", hex::encode(secret)))?;
        tracing::info!(file = %path.display(), "made a new token");
    }
    Home::read_token(path)
}

/// The certificate beside a coordinator's token. A new key goes in the home, since the token's
/// folder may be shared with nodes.
pub(crate) fn ensure_own_tls(home: &Home, token_file: &Path) -> Result<Tls, HomeError> {
    let beside = token_file.with_file_name(PRIVATE_KEY);
    let key = if beside.exists() { beside } else { home.path().join(PRIVATE_KEY) };
    let host = gethostname::gethostname().into_string().ok().filter(|host| host.is_ascii());
    ensure_certificate(&certificate_beside(token_file), &key, host.as_slice())
}

fn ensure_certificate(certificate: &Path, key: &Path, names: &[String]) -> Result<Tls, HomeError> {
    if is_free(key) {
        if !is_free(certificate) {
            return Err(HomeError::NoKey { certificate: certificate.into(), key: key.into() });
        }
        write(key, &KeyPair::generate()?.serialize_pem())?;
    }
    let key = fs::read_to_string(key).map_err(at(key))?;
    if is_free(certificate) {
        let usual = [OWN_NAME, "localhost", "127.0.0.1", "::1"].map(String::from);
        let mut parameters = CertificateParams::new([&usual, names].concat())?;
        parameters.distinguished_name.push(DnType::CommonName, OWN_NAME);
        write(certificate, &parameters.self_signed(&KeyPair::from_pem(&key)?)?.pem())?;
        tracing::info!(file = %certificate.display(), "made a certificate, to go with the token");
    }
    Ok(Tls { certificate: fs::read(certificate).map_err(at(certificate))?, key: key.into() })
}

fn is_free(path: &Path) -> bool {
    path.symlink_metadata().is_err()
}

/// Only its owner can read the file.
fn write(path: &Path, text: &str) -> Result<(), HomeError> {
    std::path::absolute(path)
        .and_then(|path| write_durably(&path, text.as_bytes()))
        .map_err(at(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_made_once_and_a_certificate_is_never_parted_from_its_key() {
        let folder = tempfile::TempDir::new().unwrap();
        let read = || {
            [TOKEN, CERTIFICATE, PRIVATE_KEY]
                .map(|name| fs::read(folder.path().join(name)).unwrap())
        };
        ensure_all(folder.path(), &[]).unwrap();
        let first = read();
        ensure_all(folder.path(), &["other.test".into()]).unwrap();
        assert_eq!(read(), first);
        assert!(is_own_certificate(&first[1]));

        fs::remove_file(folder.path().join(PRIVATE_KEY)).unwrap();
        assert!(matches!(ensure_all(folder.path(), &[]), Err(HomeError::NoKey { .. })));
    }

    #[test]
    fn another_certificate_is_not_taken_for_our_own() {
        let made = rcgen::generate_simple_self_signed(["archive.test".to_owned()]).unwrap();
        assert!(!is_own_certificate(made.cert.pem().as_bytes()) && !is_own_certificate(b"text"));
    }
}
