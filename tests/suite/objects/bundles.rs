//! Code objects within offload bundles and programs.

use gfxisa_asm::Output;
use gfxisa_object::find;
use gfxisa_tests::objects::bundle;

use super::{build, program};

#[test]
fn each_code_object_is_found() {
    let [old, new] = ["gfx900", "gfx1030"].map(|target| program(target, 5, Output::Container));
    let names = ["hipv4-amdgcn-amd-amdhsa--gfx900", "hipv4-amdgcn-amd-amdhsa--gfx1030"];
    let bundle = bundle(&[("host-x86_64-unknown-linux", &[]), (names[0], &old), (names[1], &new)]);
    let found = find(&bundle).unwrap();
    assert_eq!(found.iter().map(|it| it.name.as_deref().unwrap()).collect::<Vec<_>>(), names);
    assert!(found[0].bytes == old && found[1].bytes == new);

    // A program for another machine, with two bundles.
    let data = format!(
        ".byte {}\n.p2align 12\n",
        bundle.iter().map(u8::to_string).collect::<Vec<_>>().join(",")
    );
    let mut host =
        build("gfx900", 5, Output::Container, &format!(".section .hip_fatbin,\"a\"\n{data}{data}"))
            .unwrap()
            .code;
    host[18] = 62;
    assert_eq!(find(&host).unwrap().len(), 4);

    let error = find(&bundle[..bundle.len() - 1]).unwrap_err().to_string();
    assert!(error.contains("bundle") && error.contains("at offset"), "{error}");
}
