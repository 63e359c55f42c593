//! Saves that are damaged, cut short, too new or too large.

use fastrand::Rng;
use sinew::save::Save;

use crate::game::{Game, Quest};
use crate::random::Program;

/// What is inside a save, apart from its checksum.
fn contents(save: &Save) -> Vec<u8> {
    let (_, mut data): (u32, Vec<u8>) =
        postcard::from_bytes(&postcard::to_allocvec(save).unwrap()).unwrap();
    data.truncate(data.len() - 4);
    data
}

/// A save with these contents, and the right checksum.
fn sealed(version: u32, mut data: Vec<u8>) -> Save {
    data.extend(crc32fast::hash(&data).to_le_bytes());
    postcard::from_bytes(&postcard::to_allocvec(&(version, data)).unwrap()).unwrap()
}

fn damage(rng: &mut Rng, mut bytes: Vec<u8>) -> Vec<u8> {
    let at = rng.u32(..bytes.len() as u32) as usize;
    match rng.u32(..6) {
        0 => bytes.truncate(at),
        1 => _ = bytes.remove(at),
        2 => bytes.insert(at, rng.u8(..)),
        3 => _ = bytes.splice(at..=at, [0xff; 9].into_iter().chain([1])),
        4 => bytes[at] ^= 1 << rng.u32(..8),
        _ => bytes[at] = bytes[at].wrapping_add(1),
    }
    bytes
}

fn midway(program: &Program) -> Game {
    let mut game = program.game();
    program.host[..20].iter().for_each(|step| step.act_on(&mut game));
    game
}

#[test]
fn a_damaged_file_is_refused_and_the_game_plays_on() {
    for seed in 0..30 {
        let (program, rng) = (Program::new(seed), &mut Rng::with_seed(seed));
        let [mut game, mut undisturbed] = [(); 2].map(|()| midway(&program));
        let save = game.save();
        for _ in 0..50 {
            let binary =
                postcard::from_bytes(&damage(rng, postcard::to_allocvec(&save).unwrap())).ok();
            let text =
                serde_json::from_slice(&damage(rng, serde_json::to_vec(&save).unwrap())).ok();
            for damaged in [binary, text].into_iter().flatten().filter(|it: &Save| *it != save) {
                assert!(game.load(&damaged).is_err(), "seed {seed}");
            }
        }
        for step in &program.host[20..] {
            step.act_on(&mut game);
            step.act_on(&mut undisturbed);
        }
        assert_eq!(game.play(0), undisturbed.play(0));
    }
}

/// Such a save may make sense, and then its scripts may fail on what it tells them.
#[test]
fn heavy_damage_under_a_good_checksum_loads_whole_or_not_at_all() {
    let mut outcomes = [0; 2];
    for seed in 0..15 {
        let (program, rng) = (Program::new(seed), &mut Rng::with_seed(seed));
        let original = contents(&midway(&program).save());
        for _ in 0..40 {
            let mut game = midway(&program);
            let (log, snapshot) = (game.world.log.clone(), game.scheduler.snapshot().to_string());
            let loaded = game.load(&sealed(2, damage(rng, original.clone())));
            assert_eq!(game.world.log, log);
            outcomes[usize::from(loaded.is_ok())] += 1;
            match loaded {
                Err(_) => assert_eq!(game.scheduler.snapshot().to_string(), snapshot),
                Ok(_) => {
                    game.play(5);
                    let _ = game.scheduler.save_scripts().map(|save| save.to_string());
                    let is_the_scripts_own =
                        |it: &String| it.starts_with("script") || it.contains("index out of");
                    let failures = game.failures();
                    assert!(failures.iter().all(is_the_scripts_own), "seed {seed}: {failures:?}");
                }
            }
        }
    }
    assert!(outcomes.iter().all(|&count| count > 50), "{outcomes:?}");
}

const NAP: Quest = |s| s.wait_frames(9);

#[test]
fn a_newer_version_is_named() {
    let mut game = Game::playing(NAP, 1);
    let refusal = game.load(&sealed(3, vec![0xff; 9])).unwrap_err();
    assert!(refusal.contains("version 3") && refusal.contains("newer build"), "{refusal}");
}

/// A save of one script, whose section begins with `records`.
fn with_records(records: &[u8]) -> Save {
    let mut data = contents(&Game::playing(NAP, 0).save());
    data.splice(data.len() - 1..data.len() - 1, records.iter().copied());
    sealed(2, data)
}

#[test]
fn depth_and_size_are_refused_at_their_limits() {
    let open_section = [1, 0, 3, 0, 0, 0];
    let refusal =
        Game::knowing(NAP).load(&with_records(&open_section.repeat(100_000))).unwrap_err();
    assert!(refusal.contains("nest over 64 deep"), "{refusal}");

    let endless_waits = [1, 0, 4, 0, 9, 0xff, 0xff, 0xff, 0xff, 0x7f, 0];
    let refusal = Game::knowing(NAP).load(&with_records(&endless_waits)).unwrap_err();
    assert!(refusal.contains("finished pauses"), "{refusal}");
}

#[test]
#[cfg(not(target_family = "wasm"))]
fn data_over_the_size_limit_is_refused_before_it_is_copied() {
    // Its pages are never touched.
    let mut file = vec![0; (32 << 20) + 7];
    file[..5].copy_from_slice(&[1, 0x81, 0x80, 0x80, 0x10]);
    assert_eq!(postcard::from_bytes::<Save>(&file), Err(postcard::Error::SerdeDeCustom));
}

#[test]
fn a_name_from_a_save_stays_text() {
    let game = Game::new();
    game.scheduler.register_script("\x1b[2J\n", |_, ()| ());
    game.scheduler.start_script("\x1b[2J\n", ()).unwrap();
    assert!(Game::new().load(&game.save()).unwrap_err().contains(r"`\u{1b}[2J\n`"));
}

/// A save of version 1 with one script, `quest`.
fn edited(next_id: u64, records: &[u8]) -> Save {
    let header = (next_id, [0_u8; 16], 0_u64, 1_u64);
    let script = (0_u64, "quest", &[0_u8][..], 0_u64, 1_u8, [0_u8; 4]);
    sealed(1, [&postcard::to_allocvec(&(header, script)).unwrap(), records, &[0]].concat())
}

#[test]
fn an_edited_next_id_is_refused_or_does_no_harm() {
    let mut game = Game::knowing(NAP);
    assert!(game.load(&edited(u64::MAX, &[])).unwrap_err().contains("damaged"));
    game.load(&edited((1 << 62) - 1, &[])).unwrap();
    for _ in 0..3 {
        game.scheduler.start_script("quest", ()).unwrap();
    }
    assert_eq!(game.reloaded_as(NAP).unwrap().scheduler.scripts_named("quest").len(), 4);
}

#[test]
fn a_few_bytes_that_claim_too_much_are_refused() {
    let frames = [1, 0, 4, 0, 1, 0x80, 0x80, 0x80, 0x40, 0];
    let conditions = [1, 0, 4, 4, 0, 0x80, 0x80, 0x80, 0x40, 0];
    let payloads = [1, 0, 8, 0, 0, 0xff, 0xff, 0xff, 0xff, 0x0f, 0];
    let claims: [(&[u8], _); 3] =
        [(&frames, "finished pauses"), (&conditions, "parts"), (&payloads, "unread events")];
    for (record, limit) in claims {
        let refusal = Game::knowing(NAP).load(&edited(1, record)).unwrap_err();
        assert!(refusal.contains("a save holds at most") && refusal.contains(limit), "{refusal}");
    }
    for (counts, limit) in [([1_u64 << 20, 0], "groups"), ([0, 1 << 20], "scripts")] {
        let header = postcard::to_allocvec(&(0_u64, [0_u8; 16], counts)).unwrap();
        let refusal = Game::knowing(NAP).load(&sealed(1, header)).unwrap_err();
        assert!(refusal.contains(&format!("at most 100000 {limit}")), "{refusal}");
    }
}

#[test]
#[cfg(not(target_family = "wasm"))]
fn heavy_a_save_that_could_not_be_loaded_is_not_made() {
    let hoard: Quest = |s| {
        s.act("hoard", |_| "x".repeat(32 << 20));
        s.wait_frames(9);
    };
    let refusal = Game::playing(hoard, 1).scheduler.save_scripts().unwrap_err();
    assert!(matches!(&refusal, sinew::Error::Limit(why) if why.contains("32 MiB")), "{refusal}");
}
