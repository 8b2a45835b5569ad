//! Copies NLTK's stop words, which indexes of revision 2 use, out of the `stop-words` crate, as one
//! string for each language.
//!
//! Linked as it is, that crate holds a pointer for each word of each of its languages. The loader
//! writes them all at the start of every command, which would take 180 KiB of the cap.

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "jobs")]
    for code in "ar da de el es fi fr hu it nl no pt ro ru sv tr".split(' ') {
        let out = std::path::PathBuf::from(std::env::var_os("OUT_DIR").unwrap_or_default());
        std::fs::write(out.join(format!("{code}.stop")), stop_words::get(code).join("\n"))?;
    }
    Ok(())
}
