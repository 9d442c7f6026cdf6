//! What is known of each kind of box. One that is in no list here is carried over as it is.

use super::atom::{Atom, Kind, children, is_among};

/// They are written afresh, or mean nothing to a user.
pub const FILE_STRUCTURE: &str = "ftyp moov mdat moof mfra sidx ssix styp prft pdin pnot ";
pub const MOVIE_STRUCTURE: &str = "mvhd trak mvex iods ";
pub const TRACK_STRUCTURE: &str = "tkhd tref edts mdia tapt ";
pub const MEDIA_STRUCTURE: &str = "mdhd hdlr minf ";
pub const INFO_STRUCTURE: &str = "hdlr dinf stbl ";
pub const MEDIA_HEADERS: &str = "vmhd smhd gmhd nmhd sthd hmhd ";
pub const TABLES: &str = "stsd stts ctts cslg stss stps stsh sdtp stsc stsz stz2 stco co64 padb stdp sgpd sbgp subs ";
pub const EDIT_STRUCTURE: &str = "elst ";
const FILLERS: &str = "free skip wide junk ";
/// In `udta`: Nero's chapters, and what goes with a hint track.
pub const CHAPTERS: &str = "chpl ";
pub const HINTS: &str = "hnti hinf ";

/// In a sample entry, they belong to the codec. `lhvC` and `mvcC` go with layers, whose loss the packets tell of.
pub const CONFIGURATION: &str = "avcC hvcC vvcC evcC av1C vpcC apvC esds d263 glbl dvc1 jp2h avss dpxe SMI  m4ds btrt \
                                 ACLR APRG ARES ADHR dvcC dvvC dvwC hvcE avcE lhvC mvcC ccst auxi ";
/// FFmpeg writes them for sound or text, in the form that the container has.
pub const SOUND_AND_TEXT: &str = "esds wave chan chnl pcmC dac3 dec3 dOps dfLa alac damr srat enda frma dmlp ddts mhaC \
                                  iacb glbl btrt ftab ";
/// They say what the canvas says anew.
pub const GEOMETRY: &str = "clap pasp ";
/// They are true only while the values mean what they did.
pub const COLORS: &str = "colr gama ";
/// They are true only of HDR.
pub const LIGHT: &str = "mdcv clli SmDm CoLL amve ";
/// They are true only while the picture is not turned.
pub const LAYOUT: &str = "fiel chrm ";
/// They are true only of the picture with no border.
pub const OLD_PICTURE: &str = "vexu hfov clip matt ";

/// In a sample entry, FFmpeg passes them on or finds the same in the packets.
const SHOWN_OF_PICTURES: &str = "colr fiel chrm mdcv clli SmDm CoLL st3d sv3d amve ";
/// FFmpeg shows them as tags or as cover art.
pub const SHOWN_AS_TAGS: &str = "@PRM @PRQ aART akID apID catg cpil cprt desc disk egid FIRM gnre hdvd keyw ldes loci manu \
    modl pcst pgap purd rtng soaa soal soar soco sonm sosn stik trkn tven tves tvnn tvsh tvsn covr name kind ---- \
    @ART @PRD @alb @aut @chp @cmt @com @cpy @day @dir @dis @ed1 @enc @fmt @gen @grp @hst @inf @lyr @mak @mod @nam \
    @ope @prd @prf @req @src @st3 @swr @too @trk @url @wrn @wrt @xyz ";
/// The settings of a player's window.
const PLAYER_STATE: &str = "WLOC SelO AllF LOOP load ";

const XMP: &[u8] = b"\xbe\x7a\xcf\xcb\x97\xa9\x42\xe8\x9c\x71\x99\x94\x91\xe3\xaf\xac";
const C2PA: &[u8] = b"\xd8\xfe\xc3\xd6\x1b\x0e\x48\x3c\x92\x97\x58\x28\x87\x7e\xc4\x81";
pub const SPHERICAL: &[u8] = b"\xff\xcc\x82\x63\xf8\x55\x4a\x93\x88\x14\x58\x7a\x02\x52\x1f\xdd";

impl Atom {
    /// Where its XMP packet starts, if it has one.
    pub fn xmp_start(&self) -> Option<usize> {
        match &self.kind {
            b"XMP_" => Some(0),
            b"uuid" if self.body.starts_with(XMP) => Some(XMP.len()),
            _ => None,
        }
    }

    /// Whether it gives H.273's codes for the colours, as MOV's `nclc` and MP4's `nclx` both do.
    pub fn has_color_codes(&self) -> bool {
        &self.kind == b"colr" && self.body.starts_with(b"ncl")
    }

    /// The boxes in a `meta`, which has a version and flags in ISO's form and none in QuickTime's.
    fn meta_boxes(&self) -> &[u8] {
        self.body.strip_prefix(&[0; 4]).unwrap_or(&self.body)
    }

    /// Whether it is true only of the source's own bytes: it has offsets into them, a hash of them, or their encoding.
    pub fn is_bound_to_file(&self) -> bool {
        match &self.kind {
            b"meta" => children(self.meta_boxes()).any(|child| &child.kind == b"iloc"),
            b"uuid" => self.body.starts_with(C2PA) || self.body.starts_with(b"PROF"),
            // A dashcam's `gps ` lists the places of its positions among the media.
            kind => is_among(kind, "cmov pssh sinf emsg gps  "),
        }
    }

    pub fn name(&self) -> String {
        match &self.kind {
            _ if self.xmp_start().is_some() => "XMP".to_owned(),
            b"uuid" if self.body.starts_with(C2PA) => "content credentials (C2PA)".to_owned(),
            b"uuid" if self.body.starts_with(b"PROF") => "Sony's profile of the old streams".to_owned(),
            b"gps " => "the dashcam's GPS track".to_owned(),
            b"uuid" => format!("the box 'uuid' {}", hex::encode(self.body.get(..4).unwrap_or(&self.body))),
            kind => name(kind),
        }
    }

    /// Names what FFmpeg does not show of it.
    pub fn unshown(&self) -> Vec<String> {
        let within = |bytes: &[u8]| Atom::all(bytes).0;
        match &self.kind {
            b"udta" => {
                let mut boxes = within(&self.body);
                boxes.retain(|it| !is_among(&it.kind, "udta kind "));
                boxes.iter().flat_map(Atom::unshown).chain(unshown_values(&boxes)).collect()
            }
            b"meta" => {
                let boxes = within(self.meta_boxes());
                let has_keys = boxes.iter().any(|atom| &atom.kind == b"keys");
                let unshown = |atom: &Atom| match &atom.kind {
                    b"hdlr" | b"keys" | b"free" => Vec::new(),
                    b"ilst" if has_keys => unshown_values(&within(&atom.body)),
                    b"ilst" => {
                        let kinds = children(&atom.body).map(|child| child.kind);
                        let unknown = kinds.filter(|kind| !is_among(kind, SHOWN_AS_TAGS)).map(|kind| name(&kind));
                        unknown.chain(unshown_values(&within(&atom.body))).collect()
                    }
                    _ => vec![atom.name()],
                };
                boxes.iter().flat_map(unshown).collect()
            }
            b"uuid" if self.body.starts_with(SPHERICAL) => Vec::new(),
            kind if is_filler(kind, &self.body) => Vec::new(),
            kind => {
                let lists = [SHOWN_AS_TAGS, SHOWN_OF_PICTURES, PLAYER_STATE, CHAPTERS, HINTS];
                let is_shown = lists.into_iter().chain([CONFIGURATION, GEOMETRY]).any(|list| is_among(kind, list));
                Vec::from_iter((!is_shown).then(|| self.name()))
            }
        }
    }
}

/// Whether a box of this `kind`, whose body has this `start`, only takes up room. Some cameras put data in a filler.
pub fn is_filler(kind: &Kind, start: &[u8]) -> bool {
    let is_blank = start.iter().skip(16).all(|byte| *byte == start[16]);
    // GPAC signs in one, and editors rename a header that they have replaced.
    let is_leftover =
        start.starts_with(b"IsoMedia File") || matches!(start.get(4..8), Some(b"mvhd" | b"hdlr" | b"meta"));
    is_among(kind, FILLERS) && (is_blank || is_leftover)
}

/// Names the values in a list of `tags` that FFmpeg does not show: it has one for each name, and only text and numbers.
fn unshown_values(tags: &[Atom]) -> Vec<String> {
    let mut seen = rustc_hash::FxHashSet::default();
    let unshown = |tag: &Atom| {
        let parts = Atom::all(&tag.body).0;
        let part = |kind| parts.iter().filter(move |part| &part.kind == kind).filter_map(|part| part.body.get(4..));
        let own = part(b"name").next().map(|own| format!("the tag '{}'", own.escape_ascii()));
        let name = own.unwrap_or_else(|| if tag.kind[0] == 0 { "a key".to_owned() } else { name(&tag.kind) });
        let is_repeated = !seen.insert((tag.kind, name.clone())) || part(b"data").count() > 1;
        // The types are UTF-8, a form of it for sorting, integers and floats. The usual atoms have forms of their own.
        let is_plain = |part: &Atom| &part.kind != b"data" || matches!(part.body.get(3), Some(1 | 4 | 21..=23));
        let is_binary = (&tag.kind == b"----" || tag.kind[0] == 0) && !parts.iter().all(is_plain);
        match &tag.kind {
            b"covr" => None,
            _ if is_binary => Some(format!("the binary value of {name}")),
            _ => is_repeated.then(|| format!("further values of {name}")),
        }
    };
    tags.iter().filter(|tag| tag.kind[0] == 0 || is_among(&tag.kind, SHOWN_AS_TAGS)).filter_map(unshown).collect()
}

/// A kind as messages show it.
pub fn name(kind: &Kind) -> String {
    format!("the box '{}'", kind.escape_ascii().to_string().replace("\\xa9", "©"))
}

/// The bytes of a sample entry that come before its boxes, if that is known for a track with this `handler`.
pub fn entry_fields(handler: &Kind, entry: &[u8]) -> Option<usize> {
    match (handler, entry.get(8..10)?) {
        (b"vide", _) => Some(78),
        (b"soun", [0, 0]) => Some(28),
        (b"soun", [0, 1]) => Some(44),
        (b"soun", [0, 2]) => Some(64),
        (b"tmcd", _) => Some(26),
        _ => None,
    }
}
