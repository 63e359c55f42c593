//! A wait passes through any code, whichever crate that is from.

use std::cell::{LazyCell, RefCell};
use std::collections::HashMap;
use std::fmt::{self, Write as _};
use std::hint::black_box;
use std::io::{self, BufRead, Write as _};
use std::sync::OnceLock;

use lyon_tessellation as lyon;
use miniz_oxide::deflate::core::{CompressorOxide, TDEFLFlush, compress_to_output};
use serde::de::{Deserializer, SeqAccess, Visitor};
use sinew::{Cx, Generator};
use web_libraries::{self as library, Host, Node};

use crate::rig::{Rig, World};

/// Logs `text`. If the world's flag is set, it waits for a frame first.
fn pause(cx: &mut Cx<World>, text: impl ToString) {
    if cx.peek().flag {
        cx.next_frame();
    }
    cx.world().say(text);
}

/// Runs `body` straight through, then with a wait at each pause. Both must log the same.
#[track_caller]
fn assert_waits_pass(body: fn(&mut Cx<World>)) {
    let [straight, waited] = [false, true].map(|flag| {
        let mut rig = Rig::new();
        rig.world.flag = flag;
        rig.spawn(body);
        rig.run_out();
        (std::mem::take(&mut rig.world.log), rig.frame())
    });
    let pauses = straight.0.len() as u64;
    assert!(pauses > 0);
    assert_eq!(waited, (straight.0, straight.1 + pauses));
}

/// Pauses in each method of each trait.
struct Slow<'a, 'fiber>(&'a mut Cx<'fiber, World>);

impl fmt::Write for Slow<'_, '_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        pause(self.0, text);
        Ok(())
    }
}

impl Host for Slow<'_, '_> {
    fn say(&mut self, line: &str) {
        pause(self.0, line);
    }
}

impl<'de> Visitor<'de> for Slow<'_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list")
    }

    fn visit_seq<List: SeqAccess<'de>>(self, mut list: List) -> Result<(), List::Error> {
        while let Some(number) = list.next_element::<u64>()? {
            pause(self.0, number);
        }
        Ok(())
    }
}

impl lyon::GeometryBuilder for Slow<'_, '_> {
    fn add_triangle(&mut self, corner: lyon::VertexId, _: lyon::VertexId, _: lyon::VertexId) {
        pause(self.0, corner.0);
    }
}

impl lyon::FillGeometryBuilder for Slow<'_, '_> {
    fn add_fill_vertex(
        &mut self,
        _: lyon::FillVertex,
    ) -> Result<lyon::VertexId, lyon::GeometryBuilderError> {
        self.0.world().count += 1;
        Ok(lyon::VertexId(self.0.peek().count as u32))
    }
}

/// Pauses at each write, and before every four bytes that it reads from the slice.
struct SlowFile<'a, 'fiber>(&'a mut Cx<'fiber, World>, &'a [u8]);

impl io::Write for SlowFile<'_, '_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        pause(self.0, bytes.escape_ascii());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl io::Read for SlowFile<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        pause(self.0, self.1.len());
        let length = buffer.len().min(4);
        self.1.read(&mut buffer[..length])
    }
}

struct SlowText<'a, 'fiber>(RefCell<&'a mut Cx<'fiber, World>>);

impl fmt::Display for SlowText<'_, '_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        pause(&mut self.0.borrow_mut(), "display");
        formatter.write_str("text")
    }
}

/// Pauses when it is dropped.
struct Fade<'a, 'fiber>(&'a mut Cx<'fiber, World>);

impl Drop for Fade<'_, '_> {
    fn drop(&mut self) {
        pause(self.0, "fade");
    }
}

impl Host for Fade<'_, '_> {
    fn say(&mut self, _: &str) {}
}

struct Leaf;

impl<'fiber> Node<Cx<'fiber, World>> for Leaf {
    fn run(&mut self, cx: &mut Cx<'fiber, World>) -> bool {
        pause(cx, "leaf");
        true
    }
}

struct Pieces<Take>(Take);

impl<Take: FnMut(String)> fmt::Write for Pieces<Take> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0(text.into());
        Ok(())
    }
}

fn shuffled() -> Vec<u64> {
    (0..40).map(|number| number * 17 % 41).collect()
}

/// Makes a test of each body. What a body gives is logged too.
macro_rules! waits_in {
    ($($name:ident: |$cx:ident| $body:expr;)*) => {$(
        #[test]
        fn $name() {
            assert_waits_pass(|$cx| {
                let result = format!("{:?}", $body);
                pause($cx, result);
                assert!($cx.peek().log.len() > 1, "the body never paused");
            });
        }
    )*};
}

waits_in! {
    a_comparison: |cx| shuffled().sort_by(|left, right| {
        pause(cx, left);
        left.cmp(right)
    });
    a_sort_key: |cx| shuffled().sort_unstable_by_key(|&number| {
        pause(cx, number);
        number
    });
    iterator_adaptors: |cx| (0..9).flat_map(|end| 0..end).inspect(|it| pause(cx, it)).max();
    a_boxed_iterator: |cx| {
        let numbers = Box::new((0..5).inspect(|number| pause(cx, number)));
        black_box::<Box<dyn Iterator<Item = u32>>>(numbers).sum::<u32>()
    };
    lazy_values: |cx| {
        HashMap::new().entry(1).or_insert_with(|| pause(cx, "entry"));
        OnceLock::new().get_or_init(|| pause(cx, "once"));
        *LazyCell::new(|| pause(cx, "lazy"))
    };
    a_destructor: |cx| drop(Fade(cx));
    the_destructor_of_a_box: |cx| drop(black_box::<Box<dyn Host>>(Box::new(Fade(cx))));
    a_buffered_reader: |cx| {
        let mut file = SlowFile(cx, b"ab\ncd\nef");
        io::BufReader::new(black_box::<&mut dyn io::Read>(&mut file)).lines().collect::<Vec<_>>()
    };
}

waits_in! {
    a_typewriter_given_a_literal: |cx| write!(Slow(cx), "hello");
    a_typewriter_given_a_string: |cx| write!(Slow(cx), "hello {}", black_box("you"));
    a_typewriter_given_a_list: |cx| write!(Slow(cx), "{:#?}", black_box([Some(1), None]));
    a_typewriter_given_one_of_sinews_types: |cx| {
        write!(Slow(cx), "{}", black_box(sinew::Error::AlreadyFinished))
    };
    a_file_given_a_line: |cx| writeln!(SlowFile(cx, b""), "{}", black_box(5));
    a_display_under_format: |cx| format!("<{}>", SlowText(cx.into()));
    a_display_under_to_string: |cx| SlowText(cx.into()).to_string();
    a_generator_of_written_pieces: |cx| {
        let pieces = Generator::new(|yielder| {
            write!(Pieces(|piece| yielder.yield_(piece)), "a {} b", black_box(12)).unwrap();
        });
        pieces.for_each(|piece| pause(cx, piece))
    };
}

waits_in! {
    a_librarys_generic_loop: |cx| library::count_generic(3, |it| pause(cx, it));
    a_librarys_dyn_loop: |cx| library::count_dyn(3, &mut |it| pause(cx, it));
    a_librarys_inlined_dyn_loop: |cx| library::count_inlined_dyn(3, &mut |it| pause(cx, it));
    a_librarys_generic_front: |cx| library::count_generic_then_dyn(3, |it| pause(cx, it));
    a_librarys_tiny_function: |cx| library::call_once_dyn(3, &mut |it| pause(cx, it));
    a_librarys_function_pointers: |cx| {
        library::call_each(cx, black_box(&[|cx| pause(cx, 1), |cx| pause(cx, 2)]))
    };
    a_librarys_behaviour_tree: |cx| {
        black_box(library::Sequence(vec![Box::new(Leaf), Box::new(Leaf)])).run(cx)
    };
    a_librarys_trait: |cx| library::play_dialogue("a\nbc", &mut Slow(cx));
    a_librarys_drop_of_a_box: |cx| library::dismiss(Box::new(Fade(cx)));
    a_librarys_dyn_iterator: |cx| library::sum(&mut (0..5).inspect(|it| pause(cx, it)));
}

waits_in! {
    a_serde_visitor: |cx| serde_json::Deserializer::from_str("[1,2,3]").deserialize_seq(Slow(cx));
    serde_jsons_reader: |cx| {
        serde_json::from_reader::<_, serde_json::Value>(SlowFile(cx, br#"[1,{"a":2}]"#))
    };
    serde_jsons_writer: |cx| serde_json::to_writer(SlowFile(cx, b""), &serde_json::json!([1, "a"]));
    once_cells_initialiser: |cx| *once_cell::sync::OnceCell::new().get_or_init(|| pause(cx, 1));
    miniz_oxides_output: |cx| {
        let mut compressor = Box::<CompressorOxide>::default();
        compress_to_output(&mut compressor, &[7; 999], TDEFLFlush::Finish, |bytes| {
            pause(cx, bytes.escape_ascii());
            true
        })
    };
    lyons_geometry_builder: |cx| {
        let centre = lyon::math::point(0.0, 0.0);
        let options = lyon::FillOptions::default();
        lyon::FillTessellator::new().tessellate_circle(centre, 1.0, &options, &mut Slow(cx))
    };
}
