//! MPEG transport streams.

use super::{PAD, media_info};
use crate::support::Dir;

#[test]
fn programmes_stay_or_are_named() {
    let dir = Dir::new();
    let sources = "-f lavfi -i testsrc=s=64x48:d=1 -f lavfi -i sine=d=1 -map 0 -map 1 -map 0 -map 1";
    let programmes = "-program title=One:program_num=101:st=0:st=1 -program title=Two:program_num=102:st=2:st=3";
    dir.ffmpeg(&format!("{sources} -c:v libx264 -pix_fmt yuv420p {programmes} -mpegts_pmt_start_pid 0x500 in.ts"));
    dir.gpupad(&format!("-i in.ts {PAD} -o out.ts")).clean();
    let menus = |name| {
        let fields =
            |menu: serde_json::Value| ["ID", "MenuID", "ServiceName", "List_StreamPos"].map(|it| menu[it].clone());
        media_info(&dir, name, "Menu").into_iter().map(fields).collect::<Vec<_>>()
    };
    assert_eq!(menus("out.ts"), menus("in.ts"));
    assert_eq!(menus("out.ts")[1][1..3], ["102", "Two"]);
    dir.gpupad(&format!("-i in.ts {PAD} -o out.mkv")).warns(&["2 programmes"]);
}
