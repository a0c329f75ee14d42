//! Takes inline Markdown and HTML out of paragraphs, and keeps their words.

use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

use super::characters::fold;
use super::map::{Rewrite, range_in};

/// Put before a paragraph, so that the parser does not take its start for that of a block.
const LEAD: &str = "x ";
/// Other words in angle brackets are more likely placeholders than tags.
const TAGS: [&str; 26] = [
    "a",
    "b",
    "blockquote",
    "br",
    "code",
    "div",
    "em",
    "font",
    "h1",
    "h2",
    "h3",
    "h4",
    "hr",
    "i",
    "img",
    "li",
    "mark",
    "ol",
    "p",
    "small",
    "span",
    "strong",
    "sub",
    "sup",
    "u",
    "ul",
];

/// Bytes of a paragraph and what takes their place.
type Edit = (Range<usize>, String);

pub fn strip(text: &str) -> Rewrite {
    let mut out = Rewrite::default();
    let mut done = 0;
    let has_markup = |paragraph: &&str| paragraph.contains(['_', '<', '&']) || paragraph.contains("](");
    for paragraph in text.split('\n').filter(has_markup) {
        let offset = range_in(text, paragraph).start;
        for (range, replacement) in edits(&format!("{LEAD}{paragraph}")) {
            let range = offset + range.start - LEAD.len()..offset + range.end - LEAD.len();
            if range.start >= done {
                out.copy(&text[done..range.start], done);
                done = range.end;
                out.put(&replacement, range);
            }
        }
    }
    out.copy(&text[done..], done);
    out
}

/// In order of their starts. Asterisks and backticks are left to the pass that sets the spacing,
/// which also removes those that have lost their partner.
fn edits(source: &str) -> Vec<Edit> {
    let mut edits = Vec::new();
    let delete = |range| (range, String::new());
    // Where the text of the link being read has reached.
    let mut content_end = 0;
    for (event, range) in Parser::new_ext(source, Options::ENABLE_MATH).into_offset_iter() {
        let written = &source[range.clone()];
        let mut reached = range.end;
        match event {
            Event::Start(tag) => {
                reached = range.start + 1;
                let is_underscored = written.starts_with('_') && !written.starts_with("_^");
                let width = match tag {
                    Tag::Emphasis if is_underscored => 1,
                    Tag::Strong if is_underscored => 2,
                    Tag::Link { link_type: LinkType::Autolink | LinkType::Email, .. } => 1,
                    _ => 0,
                };
                if width > 0 {
                    edits.push(delete(range.start..range.start + width));
                    edits.push(delete(range.end - width..range.end));
                } else if matches!(tag, Tag::Link { .. }) {
                    edits.push(delete(range.start..range.start + 1));
                } else if matches!(tag, Tag::Image { .. }) {
                    edits.push(delete(range));
                }
            }
            Event::End(TagEnd::Link) if written.starts_with('[') => {
                edits.push(delete(content_end..range.end));
            }
            Event::InlineHtml(_) => {
                let name = written.trim_start_matches(['<', '/']).split([' ', '/', '>']).next().unwrap_or("");
                if TAGS.contains(&name) || name.starts_with("!--") || written.contains("=\"") {
                    let parts_words = matches!(name, "p" | "div" | "li" | "br" | "h1" | "h2" | "h3" | "h4");
                    edits.push((range, if parts_words { "\n" } else { "" }.to_owned()));
                }
            }
            Event::Text(meant) if written.starts_with('&') && *meant != *written => {
                let mut folded = String::new();
                meant.chars().for_each(|c| fold(c, |text| folded.push_str(text)));
                edits.push((range, folded));
            }
            _ => {}
        }
        content_end = reached;
    }
    edits.sort_by_key(|(range, _)| range.start);
    edits
}
