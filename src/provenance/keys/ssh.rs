//! Ed25519 seals, which are OpenSSH signatures without their envelope.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;
use ssh_key::private::Ed25519Keypair;
use ssh_key::{Algorithm, HashAlg, LineEnding, PrivateKey, PublicKey, Signature, SshSig};

use crate::provenance::{Error, Result};
use crate::sys::fs::{Access, Draft};
use crate::sys::{self, Environment};

/// Keeps a seal from passing as a signature for any other purpose.
pub const NAMESPACE: &str = "lanekeeper-seal";
const HASH: HashAlg = HashAlg::Sha512;
/// Time enough to touch a hardware key, or to confirm its use.
const AGENT_TIMEOUT: Duration = Duration::from_secs(120);

/// The key's name in a seal: the start of its SHA-256 fingerprint.
pub fn name(key: &PublicKey) -> String {
    format!("ed25519:{}", hex::encode(&key.fingerprint(HashAlg::Sha256).as_bytes()[..8]))
}

/// The key as an allowed-signers line has it.
pub fn listed(key: &PublicKey) -> String {
    PublicKey::from(key.key_data().clone()).to_string()
}

/// A line that allows the key. The principal becomes one word that is no pattern.
pub fn signers_line(principal: &str, key: &PublicKey) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || "@.+-_[]".contains(letter);
    let principal = if principal.is_empty() { "nobody".to_owned() } else { principal.replace(|it| !is_plain(it), "_") };
    format!("{principal} namespaces=\"{NAMESPACE}\" {}\n", listed(key))
}

pub fn verifies(key: &PublicKey, payload: &[u8], signature: &[u8]) -> bool {
    let envelope = |signature| SshSig::new(key.key_data().clone(), NAMESPACE, HASH, signature);
    let signature = Signature::new(Algorithm::Ed25519, signature).and_then(envelope);
    signature.and_then(|signature| key.verify(NAMESPACE, payload, &signature)).is_ok()
}

pub struct SigningKey {
    path: PathBuf,
    public: PublicKey,
    /// `None` if ssh-agent holds it.
    private: Option<PrivateKey>,
}

impl SigningKey {
    /// Writes a new key with its `.pub` file, unless there is one, and says whether it did.
    pub fn make(path: &Path, comment: &str) -> Result<bool> {
        let make = || -> Result<bool, Box<dyn std::error::Error>> {
            let mut seed = [0; 32];
            getrandom::fill(&mut seed).map_err(|error| error.to_string())?;
            let key = PrivateKey::new(Ed25519Keypair::from_seed(&seed).into(), comment)?;
            let is_new = !path.exists()
                && Draft::beside(path, Access::Private, key.to_openssh(LineEnding::LF)?.as_bytes())?
                    .synced()?
                    .create(path)?;
            if is_new {
                std::fs::write(path.with_added_extension("pub"), format!("{}\n", key.public_key().to_openssh()?))?;
            }
            Ok(is_new)
        };
        make().map_err(|why| Error::SigningKey { path: path.to_owned(), why: why.to_string() })
    }

    pub fn read(path: PathBuf) -> Result<Self> {
        let failed = |why: &str| Error::SigningKey { path: path.clone(), why: why.to_owned() };
        let text = std::fs::read_to_string(&path).map_err(|error| failed(&error.to_string()))?;
        let private = PrivateKey::from_openssh(&text).ok();
        let public = private.as_ref().map(|key| key.public_key().clone());
        let public = public.or_else(|| PublicKey::from_openssh(text.trim()).ok());
        let Some(public) = public.filter(|key| key.algorithm() == Algorithm::Ed25519) else {
            return Err(failed("it is no OpenSSH Ed25519 key (`ssh-keygen -t ed25519` makes one)"));
        };
        if private.as_ref().is_some_and(PrivateKey::is_encrypted) {
            return Err(failed("it has a passphrase (add it with `ssh-add`, and name its .pub file instead)"));
        }
        Ok(Self { path, public, private })
    }

    pub fn public(&self) -> &PublicKey {
        &self.public
    }

    pub fn sign(&self, payload: &[u8], env: &Environment) -> Result<Vec<u8>> {
        let signed = match &self.private {
            Some(key) => key.sign(NAMESPACE, HASH, payload).map_err(Into::into),
            None => self.ask_agent(payload, env),
        };
        let failed =
            |why: Box<dyn std::error::Error>| Error::SigningKey { path: self.path.clone(), why: why.to_string() };
        Ok(signed.map_err(failed)?.signature_bytes().to_vec())
    }

    fn ask_agent(&self, payload: &[u8], env: &Environment) -> Result<SshSig, Box<dyn std::error::Error>> {
        let mut command = env.outside().command("ssh-keygen");
        command.args(["-q", "-Y", "sign", "-n", NAMESPACE, "-f"]).arg(&self.path);
        // An agent's commit must never wait at a passphrase prompt.
        command.envs([("SSH_ASKPASS_REQUIRE", "force"), ("SSH_ASKPASS", "false")]);
        let payload = payload.to_vec();
        let output = sys::unconfined(move || sys::output_of(&mut command, &payload, AGENT_TIMEOUT));
        let output = output.map_err(|error| format!("cannot run ssh-keygen: {error}"))?;
        match output.status.success() {
            true => Ok(SshSig::from_pem(output.stdout)?),
            false => Err(format!("ssh-agent does not hold it ({})", output.stderr.trim().as_bstr()).into()),
        }
    }
}
