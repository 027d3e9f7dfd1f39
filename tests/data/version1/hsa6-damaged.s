; gfxisa listing, format version 1
	.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
	.amdhsa_code_object_version 6
	.set VERSION, 0x6

	.section .text
	.p2align 8
	.wave32
	.type twice,@function
twice:
	v_lshlrev_b32_e32 v0, 1, v0
	s_setpc_b64 s[12:13]
	.size twice, .-twice
	.p2align 8
	.globl scale
	.protected scale
	.type scale,@function
scale:
	s_mov_b32 s2, 3
.Ltext_0104:
	.Ltext_0104.pc: s_getpc_b64 s[4:5]
	s_add_u32 s4, s4, twice@rel32@lo+(.-.Ltext_0104.pc)
	s_addc_u32 s5, s5, twice@rel32@hi+(.-.Ltext_0104.pc)
	s_swappc_b64 s[12:13], s[4:5]
	s_sub_u32 s2, s2, 1
	s_cmp_eq_u32 s2, 0
	s_cbranch_scc0 .Ltext_0104
	.Ltext_0128.pc: s_getpc_b64 s[6:7]
	s_add_u32 s6, s6, weights@rel32@lo+(.-.Ltext_0128.pc)
	s_addc_u32 s7, s7, weights@rel32@hi+(.-.Ltext_0128.pc)
	.Ltext_013c.pc: s_getpc_b64 s[8:9]
	s_add_u32 s8, s8, handlers@rel32@lo+(.-.Ltext_013c.pc)
	s_addc_u32 s9, s9, handlers@rel32@hi+(.-.Ltext_013c.pc)
	v_mov_b32_e32 v5, 0
	s_endpgm
	.size scale, .-scale

	.section .dynstr,"a",@progbits
	.byte 0x00
	.asciz "scale"
	.asciz "scale.kd"

	.section .rodata
	.p2align 6
	.type weights,@object
weights:
	.long 0x3f000000, 0x3fc00000
	.size weights, .-weights
	.p2align 6, 0
	.globl scale.kd
	.amdhsa_kernel scale
		.amdhsa_next_free_vgpr 8
		.amdhsa_next_free_sgpr 106
		.amdhsa_group_segment_fixed_size 64
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 12
		.amdhsa_inst_pref_size 0
		.amdhsa_float_round_mode_32 0
		.amdhsa_float_round_mode_16_64 0
		.amdhsa_float_denorm_mode_32 0
		.amdhsa_float_denorm_mode_16_64 3
		.amdhsa_dx10_clamp 1
		.amdhsa_ieee_mode 1
		.amdhsa_fp16_overflow 0
		.amdhsa_workgroup_processor_mode 1
		.amdhsa_memory_ordered 1
		.amdhsa_forward_progress 1
		.amdhsa_enable_private_segment 0
		.amdhsa_user_sgpr_count 2
		.amdhsa_system_sgpr_workgroup_id_x 1
		.amdhsa_system_sgpr_workgroup_id_y 0
		.amdhsa_system_sgpr_workgroup_id_z 0
		.amdhsa_system_sgpr_workgroup_info 0
		.amdhsa_system_vgpr_workitem_id 0
		.amdhsa_exception_fp_ieee_invalid_op 0
		.amdhsa_exception_fp_denorm_src 0
		.amdhsa_exception_fp_ieee_div_zero 0
		.amdhsa_exception_fp_ieee_overflow 0
		.amdhsa_exception_fp_ieee_underflow 0
		.amdhsa_exception_fp_ieee_inexact 0
		.amdhsa_exception_int_div_zero 0
		.amdhsa_user_sgpr_dispatch_ptr 0
		.amdhsa_user_sgpr_queue_ptr 0
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_user_sgpr_dispatch_id 0
		.amdhsa_user_sgpr_private_segment_size 0
		.amdhsa_wavefront_size32 1
		.amdhsa_uses_dynamic_stack 0
	.end_amdhsa_kernel
	.size scale.kd, .-scale.kd

	.section .data
	.p2align 3
	.type handlers,@object
handlers:
	.quad twice
	.size handlers, .-handlers

	.section .note,"a",@note
	.p2align 2
	.amdgpu_metadata
---
amdhsa.kernels:
  - .args:
      - .address_space: global
        .name: data
        .offset: 0
        .size: 8
        .value_kind: global_buffer
      - .name: count
        .offset: 8
        .size: 4
        .value_kind: by_value
    .group_segment_fixed_size: 64
    .kernarg_segment_align: 8
    .kernarg_segment_size: 12
    .max_flat_workgroup_size: 256
    .name: scale
    .private_segment_fixed_size: 0
    .sgpr_count: 14
    .symbol: scale.kd
    .vgpr_count: 6
    .wavefront_size: 64
amdhsa.version: [1, 0]
...
	.end_amdgpu_metadata

; The rest says how the file is laid out. Without it the file gets the standard layout.
	.section .dynsym,"a",@dynsym,24
	.p2align 3
	.section .gnu.hash,"a",@gnu_hash
	.p2align 3
	.section .hash,"a",@hash,4
	.p2align 2
	.section .rela.dyn,"a",@rela,24
	.p2align 3
	.section .dynamic,"aw",@dynamic,16
	.p2align 3
	.section .symtab,"",@symtab,24
	.p2align 3
	.section .strtab,"",@strtab
	.elf_file linked, names=.strtab
	.elf_symbol scale.kd, visibility=0
	.elf_section .note
	.elf_section .dynsym, link=.dynstr
		.elf_symbols scale, scale.kd
	.elf_section .gnu.hash, link=.dynsym
		.elf_gnu_hash
	.elf_section .hash, link=.dynsym
		.elf_hash
	.elf_section .dynstr
	.elf_section .rela.dyn, link=.dynsym
		.elf_relocations
	.elf_section .rodata
	.elf_section .text, start=next_page
	.elf_section .dynamic, start=next_page, link=.dynstr
		.elf_dynamic rela, relasz, relaent, relacount, symtab, syment, strtab, strsz, gnu_hash, hash
	.elf_section .data, start=next_page
	.elf_section .symtab, link=.strtab
		.elf_symbols VERSION, twice, weights, handlers, scale, scale.kd
	.elf_section .strtab
		.elf_strings merged
	.elf_segment phdr, flags=4, align=0x8
	.elf_segment load, flags=4, align=0x1000, last=.rodata
	.elf_segment load, flags=5, align=0x1000, first=.text, last=.text
	.elf_segment load, flags=6, align=0x1000, first=.dynamic, last=.dynamic
	.elf_segment load, flags=6, align=0x1000, first=.data, last=.data
	.elf_segment dynamic, flags=6, align=0x8, first=.dynamic, last=.dynamic
	.elf_segment gnu_relro, flags=4, align=0x1, first=.dynamic, last=.dynamic, fills_page
	.elf_segment gnu_stack, flags=6, align=0x0
	.elf_segment note, flags=4, align=0x4, first=.note, last=.note
	.elf_residue 0x2ccdf018, 2944
		.elf_patch 0x9, "\007"
		.elf_patch 0x3d8, "\001"
		.elf_patch 0x3f0, "\007"
		.elf_patch 0x418, "\020$\010"
		.elf_patch 0x424, "\214\366W\020KY*L"
		.elf_patch 0x434, "@\000\000\000\002"
