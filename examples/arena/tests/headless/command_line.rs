use crate::arguments::{Arguments, USAGE};

fn parse(line: &str) -> Result<Arguments, String> {
    Arguments::parse(line.split_whitespace().map(Into::into))
}

#[test]
fn no_options_means_a_person_plays_seed_one() {
    assert_eq!(parse(""), Ok(Arguments { seed: 1, ..Arguments::default() }));
}

#[test]
fn every_option_is_read_and_is_in_the_usage() {
    let line = "--autoplay --inspect --seed 0 --frames 90 --screenshot a.png --help";
    let (frames, screenshot) = (Some(90), Some("a.png".into()));
    let all = Arguments { help: true, autoplay: true, inspect: true, seed: 0, frames, screenshot };
    assert_eq!(parse(line), Ok(all));
    assert_eq!(
        line.split(' ').filter(|word| word.starts_with("--") && USAGE.contains(word)).count(),
        6
    );
}

#[test]
fn each_mistake_is_named() {
    for (line, message) in [
        ("--fast", r#"unknown option "--fast""#),
        ("--frames", "--frames needs a value"),
        ("--frames 0", r#"--frames needs a whole number from 1, not "0""#),
        ("--frames --autoplay", r#"--frames needs a whole number from 1, not "--autoplay""#),
        ("--seed -1", r#"--seed needs a whole number from 0, not "-1""#),
        ("--screenshot a.png", "--screenshot needs --frames, to say which frame to save"),
        ("--screenshot a.jpg", r#"--screenshot needs a file name that ends in .png, not "a.jpg""#),
    ] {
        assert_eq!(parse(line), Err(message.into()));
    }
}

#[test]
fn a_screenshot_that_cannot_be_written_is_refused() {
    let arguments = parse("--frames 1 --screenshot no-such-folder/a.png").unwrap();
    let error = arguments.check_screenshot().unwrap_err();
    assert!(error.starts_with(r#"cannot write "no-such-folder/a.png": "#), "{error}");
}

#[cfg(unix)]
#[test]
fn a_word_that_is_not_text_is_refused() {
    let word = std::os::unix::ffi::OsStringExt::from_vec(vec![0xff]);
    assert_eq!(Arguments::parse([word]), Err(r#""\xFF" is not UTF-8"#.into()));
}
