//! Text that many texts of a batch share is skipped, and copies do not blank each other.

use fastrand::Rng;
use twinlens_core::prepare::{English, Shared, prepare, prepare_by};
use twinlens_core::report::SkipReason;

const QUESTION: &str = "Should the town replace its ferry with a bridge? Weigh the costs for those who live \
                        on the island, and support your answer with evidence from the reading.";
const PLEDGE: &str = "I declare that this essay is my own work.";

/// Sentences of 15 words, which no two calls have in common.
fn essay(rng: &mut Rng, n_sentences: usize) -> String {
    let words: Vec<&str> = "the of and that people would water town ferry bridge should because many other \
        their which morning island winter market between children work more could about when there harbour \
        boats from with they have never always summer tickets school after before every crossing"
        .split(' ')
        .collect();
    let sentence =
        |_| format!("Then {}.", Vec::from_iter((0..14).map(|_| words[rng.usize(..words.len())])).join(" "));
    Vec::from_iter((0..n_sentences).map(sentence)).join(" ")
}

fn wrapped(text: &str, n_words: usize) -> String {
    let words: Vec<&str> = text.split(' ').collect();
    Vec::from_iter(words.chunks(n_words).map(|line| line.join(" "))).join("\r\n")
}

/// The prose that is left of each text.
fn judged(shared: &mut Shared, texts: &[String]) -> Vec<String> {
    let texts = Vec::from_iter(texts.iter().map(String::as_str));
    let passages = shared.passages(&texts);
    texts.iter().zip(passages).map(|(text, passages)| prepare_by(text, &English, &passages).text).collect()
}

fn shares_nothing(texts: &[String]) -> bool {
    Shared::default().passages(&Vec::from_iter(texts.iter().map(String::as_str))).iter().all(Vec::is_empty)
}

#[test]
fn a_question_and_a_pledge_are_skipped_in_any_format() {
    let mut rng = Rng::with_seed(1);
    let own = [(); 4].map(|()| essay(&mut rng, 12));
    let texts = [
        format!("{QUESTION}\n\n{}\n\n{PLEDGE}", own[0]),
        format!("{}\r\n\r\n{}\r\n\r\n{PLEDGE}", wrapped(QUESTION, 7), wrapped(&own[1], 9)),
        format!("## **{}**\n\n{}\n\n*{PLEDGE}*", QUESTION.to_uppercase(), own[2]),
        format!("{PLEDGE} {QUESTION} {}", own[3]),
    ];
    let mut shared = Shared::default();
    assert_eq!(judged(&mut shared, &texts), own);

    // A later part of the batch need not find them again.
    let late = format!("Me 😀\n\n{QUESTION}");
    let prepared = prepare_by(&late, &English, &shared.passages(&[&late])[0]);
    let skipped = Vec::from_iter(prepared.skipped.iter().map(|range| (range.start, range.end, range.reason)));
    assert_eq!((skipped, prepared.abstain), (vec![(7, 7 + QUESTION.len() as u32, SkipReason::Shared)], None));
}

#[test]
fn it_takes_three_writers_however_many_files_each_has() {
    let mut rng = Rng::with_seed(2);
    let own = [(); 3].map(|()| essay(&mut rng, 12));
    let files = |n_writers: usize| {
        let texts = own[..n_writers].iter().map(|own| format!("{QUESTION}\n\n{own}"));
        Vec::from_iter(texts.flat_map(|text| [wrapped(&text, 8), wrapped(&text, 11), text]))
    };
    assert!(shares_nothing(&files(2)));
    let left = judged(&mut Shared::default(), &files(3));
    assert!(left.chunks(3).zip(&own).all(|(left, own)| left.iter().all(|left| left == own)));
}

#[test]
fn copies_excerpts_drafts_and_edits_of_one_text_share_nothing() {
    for seed in 0..20 {
        let mut rng = Rng::with_seed(seed);
        let whole = essay(&mut rng, 40);
        let words: Vec<&str> = whole.split(' ').collect();
        let mut texts = vec![whole.clone(); 3];
        texts.extend([45, 90, 180, 360].map(|n_words| words[..n_words].join(" ")));
        texts.extend([(); 4].map(|()| format!("{whole}\n\n{}", essay(&mut rng, 8))));
        for _ in 0..8 {
            let edit = |&word| if rng.u8(..10) == 0 { "often" } else { word };
            texts.push(Vec::from_iter(words.iter().map(edit)).join(" "));
        }
        rng.shuffle(&mut texts);
        assert!(shares_nothing(&texts), "{seed}");
    }
}

#[test]
fn many_short_answers_share_a_long_template() {
    let mut rng = Rng::with_seed(3);
    let template = essay(&mut rng, 40);
    let own = [(); 12].map(|()| essay(&mut rng, 6));
    let texts = own.each_ref().map(|own| format!("{template}\n\n{own}"));
    assert_eq!(judged(&mut Shared::default(), &texts), own);
}

#[test]
fn answers_of_one_sentence_share_their_worksheet() {
    let mut rng = Rng::with_seed(5);
    let worksheet = essay(&mut rng, 14);
    let own = [(); 9].map(|()| essay(&mut rng, 1));
    let texts = own.each_ref().map(|own| format!("{worksheet}\n\n{own}"));
    assert_eq!(judged(&mut Shared::default(), &texts), own);
}

#[test]
fn short_answers_share_a_shorter_question() {
    let mut rng = Rng::with_seed(7);
    let own = [(); 12].map(|()| essay(&mut rng, 2));
    let texts = own.each_ref().map(|own| format!("{QUESTION}\n\n{own}"));
    assert_eq!(judged(&mut Shared::default(), &texts), own);
}

#[test]
fn answers_of_a_few_words_share_their_worksheet() {
    let mut rng = Rng::with_seed(8);
    let questions = [(); 6].map(|()| essay(&mut rng, 2));
    let sheets = [(); 12].map(|()| {
        let answer = |_| Vec::from_iter(essay(&mut rng, 1).split(' ').take(4)).join(" ") + ".";
        questions.each_ref().map(answer)
    });
    let filled = |answers: &[String; 6]| {
        String::from_iter(
            questions.iter().zip(answers).map(|(question, answer)| format!("{question}\n\n{answer}\n\n")),
        )
    };
    let left = judged(&mut Shared::default(), &sheets.each_ref().map(filled));
    assert_eq!(left, sheets.map(|answers| answers.join(" ")));
}

#[test]
fn a_quiz_is_shared_though_no_answer_is_a_pupils_own() {
    for seed in 0..10 {
        let mut rng = Rng::with_seed(seed);
        let questions = [(); 10].map(|()| essay(&mut rng, 2));
        // On a line of its own, and in a gap.
        for answers in
            [["{}\n\nTrue.\n\n", "{}\n\nFalse.\n\n"], ["{} It is by sea.\n\n", "{} It is by road.\n\n"]]
        {
            let mut filled =
                |question: &String| answers[usize::from(rng.u8(..4) == 0)].replace("{}", question);
            let sheets = [(); 16].map(|()| String::from_iter(questions.iter().map(&mut filled)));
            let left = judged(&mut Shared::default(), &sheets);
            assert!(left.iter().all(|left| !left.contains("Then")), "{seed}: {left:?}");
            assert!(shares_nothing(&vec![sheets[0].clone(); 30]));
        }
    }
}

#[test]
fn a_file_that_joins_all_the_essays_changes_none_of_them() {
    let mut rng = Rng::with_seed(6);
    let own = [(); 3].map(|()| essay(&mut rng, 12));
    let texts = own.each_ref().map(|own| format!("{QUESTION}\n\n{own}"));
    // With the question for each essay, once, and never.
    for joined in [texts.join("\n\n"), format!("{QUESTION}\n\n{}", own.join("\n\n")), own.join("\n\n")] {
        for n_formats in 1..=3 {
            let batch = [texts.to_vec(), vec![joined.clone(); n_formats]].concat();
            assert_eq!(judged(&mut Shared::default(), &batch)[..3], own);
        }
    }
}

#[test]
fn unrelated_and_odd_texts_are_left_as_they_are() {
    let mut rng = Rng::with_seed(4);
    let mut texts =
        Vec::from_iter((0..30).map(|_| format!("On the other hand, it may. {}", essay(&mut rng, 9))));
    texts.extend(["", " ", "😀", "a", "今天天气很好。", "... ... ... ... ... ..."].map(String::from));
    assert_eq!(
        judged(&mut Shared::default(), &texts),
        Vec::from_iter(texts.iter().map(|text| prepare(text).text))
    );
}
