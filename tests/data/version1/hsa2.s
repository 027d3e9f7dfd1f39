; gfxisa listing, format version 1
	.amdgcn_target "amdgcn-amd-amdhsa--gfx700"
	.amdhsa_code_object_version 2
	.set VERSION, 0x2

	.section .text
	.p2align 8
	.type twice,@function
twice:
	v_lshlrev_b32_e32 v0, 1, v0
	s_setpc_b64 s[12:13]
	.size twice, .-twice
	.p2align 8
	.globl scale
	.amdgpu_hsa_kernel scale
scale:
	.amd_kernel_code_t
		amd_code_version_major = 1
		amd_code_version_minor = 2
		amd_machine_kind = 1
		amd_machine_version_major = 7
		amd_machine_version_minor = 0
		amd_machine_version_stepping = 0
		kernel_code_entry_byte_offset = 256
		kernel_code_prefetch_byte_size = 0
		granulated_workitem_vgpr_count = 1
		granulated_wavefront_sgpr_count = 2
		float_round_mode_32 = 0
		float_round_mode_16_64 = 0
		float_denorm_mode_32 = 0
		float_denorm_mode_16_64 = 3
		enable_dx10_clamp = 0
		enable_ieee_mode = 0
		enable_sgpr_private_segment_wave_byte_offset = 0
		user_sgpr_count = 2
		enable_sgpr_workgroup_id_x = 0
		enable_sgpr_workgroup_id_y = 0
		enable_sgpr_workgroup_id_z = 0
		enable_sgpr_workgroup_info = 0
		enable_vgpr_workitem_id = 0
		exception_fp_ieee_invalid_op = 0
		exception_fp_denorm_src = 0
		exception_fp_ieee_div_zero = 0
		exception_fp_ieee_overflow = 0
		exception_fp_ieee_underflow = 0
		exception_fp_ieee_inexact = 0
		exception_int_div_zero = 0
		enable_sgpr_private_segment_buffer = 0
		enable_sgpr_dispatch_ptr = 0
		enable_sgpr_queue_ptr = 0
		enable_sgpr_kernarg_segment_ptr = 1
		enable_sgpr_dispatch_id = 0
		enable_sgpr_flat_scratch_init = 0
		enable_sgpr_private_segment_size = 0
		enable_sgpr_grid_workgroup_count_x = 0
		enable_sgpr_grid_workgroup_count_y = 0
		enable_sgpr_grid_workgroup_count_z = 0
		enable_ordered_append_gds = 0
		private_element_size = 0
		is_ptr64 = 0
		is_dynamic_callstack = 0
		is_debug_enabled = 0
		is_xnack_enabled = 0
		workitem_private_segment_byte_size = 0
		workgroup_group_segment_byte_size = 64
		gds_segment_byte_size = 0
		kernarg_segment_byte_size = 12
		workgroup_fbarrier_count = 0
		wavefront_sgpr_count = 0
		workitem_vgpr_count = 0
		reserved_vgpr_first = 0
		reserved_vgpr_count = 0
		reserved_sgpr_first = 0
		reserved_sgpr_count = 0
		debug_wavefront_private_segment_offset_sgpr = 0
		debug_private_segment_buffer_sgpr = 0
		kernarg_segment_alignment = 4
		group_segment_alignment = 4
		private_segment_alignment = 4
		wavefront_size = 6
		call_convention = -1
		runtime_loader_kernel_symbol = 0
	.end_amd_kernel_code_t
	s_mov_b32 s2, 3
.Ltext_0204:
	.Ltext_0204.pc: s_getpc_b64 s[4:5]
	s_add_u32 s4, s4, twice@rel32@lo+(.-.Ltext_0204.pc)
	s_addc_u32 s5, s5, twice@rel32@hi+(.-.Ltext_0204.pc)
	s_swappc_b64 s[12:13], s[4:5]
	s_sub_u32 s2, s2, 1
	s_cmp_eq_u32 s2, 0
	s_cbranch_scc0 .Ltext_0204
	.Ltext_0228.pc: s_getpc_b64 s[6:7]
	s_add_u32 s6, s6, weights@rel32@lo+(.-.Ltext_0228.pc)
	s_addc_u32 s7, s7, weights@rel32@hi+(.-.Ltext_0228.pc)
	.Ltext_023c.pc: s_getpc_b64 s[8:9]
	s_add_u32 s8, s8, handlers@rel32@lo+(.-.Ltext_023c.pc)
	s_addc_u32 s9, s9, handlers@rel32@hi+(.-.Ltext_023c.pc)
	v_mov_b32_e32 v5, 0
	s_endpgm
	.size scale, .-scale

	.section .rodata
	.type weights,@object
weights:
	.long 0x3f000000, 0x3fc00000
	.size weights, .-weights

	.section .data
	.p2align 3
	.type handlers,@object
handlers:
	.quad twice
	.size handlers, .-handlers

	.section .note,"a",@note
	.p2align 2
	.hsa_code_object_version 2, 1
	.hsa_code_object_isa 7, 0, 0, "AMD", "AMDGPU"
	.amd_amdgpu_hsa_metadata
Version: [ 1, 0 ]
Kernels:
  - Name: scale
    Args:
      - { Name: data, Size: 8, Align: 8, ValueKind: GlobalBuffer, AddrSpaceQual: Global }
      - { Name: count, Size: 4, Align: 4, ValueKind: ByValue }
	.end_amd_amdgpu_hsa_metadata

; The rest says how the file is laid out. Without it the file gets the standard layout.
	.section .dynsym,"a",@dynsym,24
	.p2align 3
	.section .gnu.hash,"a",@gnu_hash
	.p2align 3
	.section .hash,"a",@hash,4
	.p2align 2
	.section .dynstr,"a",@strtab
	.section .rela.dyn,"a",@rela,24
	.p2align 3
	.section .dynamic,"aw",@dynamic,16
	.p2align 3
	.section .symtab,"",@symtab,24
	.p2align 3
	.section .strtab,"",@strtab
	.elf_file linked, names=.strtab
	.elf_section .note
	.elf_section .dynsym, link=.dynstr
		.elf_symbols scale
	.elf_section .gnu.hash, link=.dynsym
		.elf_gnu_hash
	.elf_section .hash, link=.dynsym
		.elf_hash
	.elf_section .dynstr
		.elf_strings as_used
	.elf_section .rela.dyn, link=.dynsym
		.elf_relocations
	.elf_section .rodata
	.elf_section .text, start=next_page
	.elf_section .dynamic, start=next_page, link=.dynstr
		.elf_dynamic rela, relasz, relaent, relacount, symtab, syment, strtab, strsz, gnu_hash, hash
	.elf_section .data, start=next_page
	.elf_section .symtab, link=.strtab
		.elf_symbols VERSION, twice, weights, handlers, scale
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
