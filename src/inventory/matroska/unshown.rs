//! Names what FFmpeg does not show of chapters and tags, and so does not take into another family of containers.

use rustc_hash::FxHashMap;

use super::element::Element;
use super::ids::*;

fn of_kind(parent: &Element, id: u32) -> impl Iterator<Item = Element> + use<> {
    parent.children().into_iter().filter(move |child| child.id == id)
}

/// It shows one flat list, with one title for each chapter.
pub fn of_chapters(chapters: &Element) -> impl Iterator<Item = &'static str> {
    let editions: Vec<_> = of_kind(chapters, EDITION).collect();
    let any = |test: &dyn Fn(Element) -> bool| editions.iter().flat_map(|it| of_kind(it, CHAPTER)).any(test);
    // English is what writers put when they are not told.
    let is_foreign = |display: Element| {
        let mut languages = CHAPTER_LANGUAGE.into_iter().filter_map(|id| display.child(id));
        languages.any(|language| !matches!(&language.body[..], b"und" | b"eng" | b"en"))
    };
    let found = [
        (editions.len() > 1, "editions of the chapters"),
        (editions.iter().any(|it| it.number(EDITION_ORDERED) == Some(1)), "the order in which chapters play"),
        (any(&|chapter| chapter.child(CHAPTER).is_some()), "nested chapters"),
        (any(&|chapter| of_kind(&chapter, CHAPTER_DISPLAY).count() > 1), "chapter titles in further languages"),
        (any(&|chapter| chapter.child(CHAPTER_DISPLAY).is_some_and(is_foreign)), "the chapters' language"),
        (any(&|chapter| chapter.number(CHAPTER_HIDDEN) == Some(1)), "the marks of hidden chapters"),
        (any(&|chapter| chapter.number(CHAPTER_ENABLED) == Some(0)), "the marks of disabled chapters"),
    ];
    found.into_iter().filter_map(|(is_there, name)| is_there.then_some(name))
}

/// It shows one text for each name and language of each target. The file's `title` counts as one of them.
pub fn of_tags(tags: impl Iterator<Item = Element>, title: Option<&Element>) -> Vec<String> {
    let text = |parent: &Element, id| parent.child(id).map(|child| child.body).unwrap_or_default();
    let of_title = |title: &Element| (([0, 0], Vec::new(), b"TITLE".to_vec(), Vec::new()), title.body.clone());
    let mut seen: FxHashMap<_, _> = title.map(of_title).into_iter().collect();
    let mut names = Vec::new();
    for tag in tags {
        let targets = tag.child(TARGETS).unwrap_or(Element::of(TARGETS, &[]));
        let uid = |id| targets.number(id).unwrap_or(0);
        names.extend((uid(TAG_CHAPTER_UID) != 0).then(|| "the tags of chapters".to_owned()));
        for simple in of_kind(&tag, SIMPLE_TAG).filter(|_| uid(TAG_CHAPTER_UID) == 0) {
            names.extend(simple.child(TAG_BINARY).map(|_| "binary tags".to_owned()));
            let (name, value) = (text(&simple, TAG_NAME).to_ascii_uppercase(), text(&simple, TAG_STRING));
            let language = Some(text(&simple, TAG_LANGUAGE)).filter(|it| it != b"und").unwrap_or_default();
            let key =
                ([TAG_TRACK_UID, TAG_ATTACHMENT_UID].map(uid), text(&targets, TARGET_TYPE), name.clone(), language);
            // The muxer writes those two afresh.
            if seen.insert(key, value.clone()).is_some_and(|old| old != value)
                && !matches!(&name[..], b"ENCODER" | b"DURATION")
            {
                names.push(format!("further values of the tag {}", name.escape_ascii()));
            }
        }
    }
    names
}
