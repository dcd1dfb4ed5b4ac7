//! What must hold for any commit message, and any list of signers.

use super::keys::Signers;
use super::message::{Comments, Message};
use super::seal::Seal;
use super::{Claims, Field};

/// Whatever the message and the values, the claims read back are exactly those that were written.
pub fn trailers(text: &[u8]) {
    for comments in [Comments::Kept, Comments::Stripped(b"#")] {
        let message = Message::new(text, comments);
        message.claims().all(Field::Seal).for_each(|value| drop(Seal::parse(value)));
        message.sealed_blocks().iter().for_each(|block| drop(block.contributors()));

        let bare = message.without_sealed_blocks().without_claims();
        if !bare.is_empty() {
            let claims = Claims::default()
                .with(Field::Name, Some("agent"))
                .with(Field::Task, Some(&String::from_utf8_lossy(text)));
            assert_eq!(Message::new(&bare.with_trailers(&claims.lines()), comments).claims(), claims);
        }
    }
}

/// Saving a file of allowed signers again, as `key share` does, changes nothing that it allows.
pub fn signers(bytes: &[u8]) {
    let terms = |bytes: &[u8]| Vec::from_iter(Signers::parse(bytes).terms());
    // The first line keeps what follows from being taken for a byte order mark.
    assert_eq!(terms(bytes), terms(format!("#\n{}\n", Signers::lines_of(bytes).join("\n")).as_bytes()));
}
