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
pub const FILLERS: &str = "free skip wide junk ";
/// In `udta`: the chapters, and what goes with a hint track.
pub const REBUILT_USER_DATA: &str = "chpl hnti hinf ";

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
/// They are true only while the picture is not turned.
pub const LAYOUT: &str = "fiel chrm ";
/// They are true only of the picture with no border.
pub const OLD_PICTURE: &str = "vexu hfov clip matt ";

/// In a sample entry, FFmpeg passes them on or finds the same in the packets.
const SHOWN_OF_PICTURES: &str = "colr fiel chrm mdcv clli SmDm CoLL st3d sv3d amve ";
/// FFmpeg shows them as tags or as cover art.
const SHOWN_AS_TAGS: &str = "@PRM @PRQ aART akID apID catg cpil cprt desc disk egid FIRM gnre hdvd keyw ldes loci manu \
    modl pcst pgap purd rtng soaa soal soar soco sonm sosn stik trkn tven tves tvnn tvsh tvsn covr name kind ---- \
    @ART @PRD @alb @aut @chp @cmt @com @cpy @day @dir @dis @ed1 @enc @fmt @gen @grp @hst @inf @lyr @mak @mod @nam \
    @ope @prd @prf @req @src @st3 @swr @too @trk @url @wrn @wrt @xyz ";
/// The settings of a player's window.
const PLAYER_STATE: &str = "WLOC SelO AllF LOOP load ";

const XMP: &[u8] = b"\xbe\x7a\xcf\xcb\x97\xa9\x42\xe8\x9c\x71\x99\x94\x91\xe3\xaf\xac";
const C2PA: &[u8] = b"\xd8\xfe\xc3\xd6\x1b\x0e\x48\x3c\x92\x97\x58\x28\x87\x7e\xc4\x81";
const SPHERICAL: &[u8] = b"\xff\xcc\x82\x63\xf8\x55\x4a\x93\x88\x14\x58\x7a\x02\x52\x1f\xdd";

impl Atom {
    /// Where its XMP packet starts, if it has one.
    pub fn xmp_start(&self) -> Option<usize> {
        match &self.kind {
            b"XMP_" => Some(0),
            b"uuid" if self.body.starts_with(XMP) => Some(XMP.len()),
            _ => None,
        }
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
            kind => is_among(kind, "cmov pssh sinf emsg "),
        }
    }

    pub fn name(&self) -> String {
        match &self.kind {
            _ if self.xmp_start().is_some() => "XMP".to_owned(),
            b"uuid" if self.body.starts_with(C2PA) => "content credentials (C2PA)".to_owned(),
            b"uuid" if self.body.starts_with(b"PROF") => "Sony's profile of the old streams".to_owned(),
            b"uuid" => {
                let start: String = self.body.iter().take(4).map(|byte| format!("{byte:02x}")).collect();
                format!("the box 'uuid' {start}")
            }
            kind => name(kind),
        }
    }

    /// Names what FFmpeg does not show of it.
    pub fn unshown(&self) -> Vec<String> {
        let within = |bytes: &[u8]| Atom::all(bytes).0;
        match &self.kind {
            b"udta" => within(&self.body).iter().filter(|it| &it.kind != b"udta").flat_map(Atom::unshown).collect(),
            b"meta" => {
                let boxes = within(self.meta_boxes());
                let has_keys = boxes.iter().any(|atom| &atom.kind == b"keys");
                let unshown = |atom: &Atom| match &atom.kind {
                    b"hdlr" | b"keys" | b"free" => Vec::new(),
                    b"ilst" if has_keys => Vec::new(),
                    b"ilst" => {
                        let kinds = children(&atom.body).map(|child| child.kind);
                        kinds.filter(|kind| !is_among(kind, SHOWN_AS_TAGS)).map(|kind| name(&kind)).collect()
                    }
                    _ => vec![atom.name()],
                };
                boxes.iter().flat_map(unshown).collect()
            }
            b"uuid" if self.body.starts_with(SPHERICAL) => Vec::new(),
            kind => {
                let lists = [SHOWN_AS_TAGS, SHOWN_OF_PICTURES, PLAYER_STATE, FILLERS, REBUILT_USER_DATA];
                let is_shown = lists.into_iter().chain([CONFIGURATION, GEOMETRY]).any(|list| is_among(kind, list));
                Vec::from_iter((!is_shown).then(|| self.name()))
            }
        }
    }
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
