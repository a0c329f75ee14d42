//! What holds of preparation for any text, on seeded random ones.

use std::ops::Range;

use fastrand::Rng;
use twinlens_core::prepare::prepare;

const WORDS: &str = "the and with that which were harbour lantern crossing slowly first office carried naïve \
    well-worn didn't keeper's over 1987 every window paper across coffee evening 🙂 because people";

/// Sentences that are canonical already.
fn sentences(rng: &mut Rng) -> Vec<String> {
    let words: Vec<&str> = WORDS.split(' ').collect();
    let sentence = |_| {
        let mut sentence = String::from(["The", "There", "When"][rng.usize(..3)]);
        for _ in 0..rng.usize(5..12) {
            let (common, word) = (words[rng.usize(..6)], words[rng.usize(..words.len())]);
            sentence += &match rng.u8(..16) {
                0 => format!(", {common} {word}"),
                1 => format!("—{common} {word}"),
                2 => format!(" \"{common} {word}\""),
                3 => format!(" ({common} {word})"),
                4 => format!("... {common} {word}"),
                _ => format!(" {common} {word}"),
            };
        }
        sentence + [" again.", " today.", " there?"][rng.usize(..3)]
    };
    (0..12).map(sentence).collect()
}

fn wrap(text: &str, width: usize, line_end: &str) -> String {
    let (mut wrapped, mut column) = (String::new(), 0);
    for word in text.split(' ') {
        let fits = column + word.len() < width;
        wrapped += if fits { " " } else { line_end };
        wrapped += word;
        column = if fits { column + 1 } else { 0 } + word.len();
    }
    wrapped
}

/// The same prose in a random layout, with random spellings of its characters.
fn reformat(sentences: &[String], rng: &mut Rng) -> String {
    let mut text = String::from(["", "\u{feff}", "\n\n"][rng.usize(..3)]);
    let line_end = ["\n", "\r\n"][rng.usize(..2)];
    for paragraph in sentences.chunks(rng.usize(1..5)) {
        let prose = paragraph.join(" ");
        let item = |(i, sentence): (usize, &String)| format!("{}. {sentence}{line_end}", i + 1);
        text += &match rng.u8(..8) {
            0 => wrap(&prose, rng.usize(40..100), line_end),
            1 => format!("    {prose}"),
            2 => format!("## {prose}"),
            3 => format!("- {}", paragraph.join("\n- ")),
            4 => paragraph.iter().enumerate().map(item).collect(),
            5 => prose.replace("harbour", "**harbour**").replace(" paper ", " _paper_ "),
            6 => prose.replace("lantern", "[lantern](https://a.example/b_c)"),
            _ => prose.replace(", ", " ,  ").replace('?', " ?").replace('—', " — "),
        };
        text += &[line_end, "\\n\\n", "\n\n"][rng.usize(..3)].repeat(rng.usize(1..3));
    }
    for (plain, other) in [
        (" \"", " “"),
        ("\" ", "” "),
        ("'", "’"),
        ("...", "…"),
        ("fi", "ﬁ"),
        ("w", "ｗ"),
        ("e ", "e\u{a0}"),
        ("ï", "i\u{308}"),
        ("o", "о"),
        ("T", "Τ"),
        ("r", "r\u{200b}"),
    ] {
        if rng.u8(..3) == 0 {
            text = text.replace(plain, other);
        }
    }
    text
}

fn slice(units: &[u16], range: Range<u32>) -> String {
    String::from_utf16(&units[range.start as usize..range.end as usize]).expect("whole characters")
}

#[test]
fn formatting_leaves_the_text_alone() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..300 {
        let sentences = sentences(&mut rng);
        let formatted = reformat(&sentences, &mut rng);
        assert_eq!(prepare(&formatted).text, sentences.join(" "), "{formatted:?}");
    }
}

#[test]
fn preparing_twice_changes_nothing() {
    let mut rng = Rng::with_seed(2);
    let article = include_str!("../../../tests/data/article.txt").to_owned();
    for text in (0..50).map(|_| reformat(&sentences(&mut rng), &mut rng)).chain([article]) {
        let once = prepare(&text);
        assert_eq!(prepare(&once.text).text, once.text);
    }
}

#[test]
fn each_word_maps_to_its_own_spelling() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..30 {
        let formatted = reformat(&sentences(&mut rng), &mut rng);
        let units: Vec<u16> = formatted.encode_utf16().collect();
        let prepared = prepare(&formatted);
        for word in prepared.text.split(|c: char| !c.is_alphanumeric() && c != '🙂').filter(|w| !w.is_empty())
        {
            let start = word.as_ptr() as usize - prepared.text.as_ptr() as usize;
            let source = slice(&units, prepared.original_range(start..start + word.len()));
            let undone = source.replace('ﬁ', "fi").replace('ｗ', "w").replace("i\u{308}", "ï");
            assert_eq!(undone.replace('о', "o").replace('Τ', "T").replace('\u{200b}', ""), word);
        }
    }
}

#[test]
fn any_text_gives_a_sound_result() {
    const PIECES: &str = "\n¦\n¦\n\n¦\r¦ ¦ ¦ ¦ ¦\t¦    ¦.¦. ¦...¦…¦,¦!¦\"¦'¦`¦```¦~~~¦*¦**¦_¦__¦#¦# ¦- ¦--¦—¦1. ¦2)¦42¦> ¦|¦\
        [¦]¦](¦(¦)¦![¦<¦>¦<p>¦<br>¦<!--¦-->¦&amp;¦&hellip;¦&#10;¦&#x3002;¦$¦\\¦\\n¦{¦}¦;¦x = 1¦/*¦*/¦\"\"\"¦http://a.example¦\
        References¦2019¦The¦the¦word¦Go on. ¦n't¦é¦\u{301}¦ﬃ¦о¦α¦Жук¦中文。¦🙂¦𝐀¦\u{200d}¦\u{feff}¦\u{2029}¦\0¦Â¦â€¦@@@";
    let pieces: Vec<&str> = PIECES.split('¦').collect();
    let mut rng = Rng::with_seed(4);
    for _ in 0..5000 {
        // Few kinds of pieces in one text make them meet more often.
        let kinds: Vec<&str> = (0..rng.usize(2..25)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        let original: String = (0..rng.usize(..120)).map(|_| kinds[rng.usize(..kinds.len())]).collect();
        let units: Vec<u16> = original.encode_utf16().collect();
        let prepared = prepare(&original);

        let sentences: Vec<&str> =
            prepared.sentences.iter().map(|range| &prepared.text[range.clone()]).collect();
        assert_eq!(sentences.join(" "), prepared.text, "{original:?}");
        assert_eq!(
            prepared.text.split_whitespace().collect::<Vec<_>>().join(" "),
            prepared.text,
            "{original:?}"
        );
        assert!(prepared.skipped.is_sorted_by_key(|range| range.start));

        let kept = prepared.sentences.iter().map(|range| prepared.original_range(range.clone()));
        let mut ranges: Vec<_> =
            kept.chain(prepared.skipped.iter().map(|range| range.start..range.end)).collect();
        ranges.sort_by_key(|range| range.start);
        assert!(ranges.windows(2).all(|pair| pair[0].end <= pair[1].start), "{original:?}");
        assert!(ranges.into_iter().all(|range| !slice(&units, range).is_empty()), "{original:?}");
        for start in 0..prepared.text.len() + 2 {
            slice(&units, prepared.original_range(start..start + rng.usize(..9)));
        }
    }
}
