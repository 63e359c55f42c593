//! Whose indirect calls are followed, by symbols from real builds.

use std::ffi::OsString;
use std::path::Path;

use crate::follow::Followed;
use crate::invocation::Invocation;

const STATE_MACHINE_OF_THE_GAME: &str = "_RNvMs0_NtNtCs8fZYZfCShDz_5sinew5state5stackINtB5_5Stack\
    NtNtNtCskpKjh3nEtON_5arena4game5world5WorldNtNtNtBV_7scripts7screens6ScreenE5enterBX_";
const SCHEDULER: &str = "_RNvMs0_NtNtCs8fZYZfCShDz_5sinew9scheduler4mailNtB5_5Inbox13drain_channel";
const PLUGIN: &str = "_RNvNtNtCsdDEQbcaNt40_5sinew9bevy_0_2010behaviours5start";
const FORMATTING: &str = "_RNvNtCs9vBgcOEHwIP_4core3fmt5write";
const C_CODE: &str = "lua_pcall";

/// Compiles Sinew and then the arena, as cargo would. Gives the answer for each symbol above.
fn followed_with(named: &[&str]) -> [bool; 5] {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("follow-{}", named.concat()));
    std::fs::create_dir_all(&folder).unwrap();
    let named: Vec<_> = named.iter().map(|&name| name.to_owned()).collect();
    let compile = |words: &[&str]| {
        let mut words: Vec<OsString> = words.iter().map(OsString::from).collect();
        words.extend(["--out-dir".into(), folder.clone().into()]);
        Followed::record(&Invocation::read(&words).unwrap(), &named).unwrap()
    };
    compile(&["--crate-name", "sinew", "--cap-lints", "allow"]);
    let sinew = format!("sinew={}", folder.join("libsinew.rlib").display());
    let follows = compile(&["--crate-name", "arena", "--extern", &sinew]).symbol_test();
    [STATE_MACHINE_OF_THE_GAME, SCHEDULER, PLUGIN, FORMATTING, C_CODE].map(follows)
}

#[test]
fn of_sinews_code_only_what_can_have_a_cx_is_followed() {
    assert_eq!(followed_with(&[]), [true, false, true, false, true]);
}

#[test]
fn a_crate_that_is_named_is_followed_whole() {
    assert_eq!(followed_with(&["sinew"]), [true, true, true, false, true]);
    assert_eq!(followed_with(&["core"]), [true, false, true, true, true]);
}
