; gfxisa listing, format version 1
	.format gallium
	.amdgcn_target "amdgcn-mesa-mesa3d--gfx601"
	.64bit
	.driver_version 170000
	.llvm_version 40000

	.kernel spill
		.args
			.arg global, 8, 8, 8, zext, general
			.arg scalar, 2, 4, 4, sext, general
			.arg local, 4, 4, 4, zext, general
			.arg image2d_rd, 4, 8, 8, zext, general
			.arg scalar, 4, 4, 4, zext, griddim
			.arg scalar, 4, 4, 4, zext, gridoffset
		.config
			.dims xy
			.sgprsnum 24
			.vgprsnum 10
			.ieeemode
			.floatmode 0xc0
			.localsize 1000
			.userdatanum 8
			.scratchbuffer 100
			.machine 1, 0, 0, 0
			.use_private_segment_buffer
			.use_dispatch_ptr
			.use_kernarg_segment_ptr
			.private_elem_size 4
			.use_ptr64

	.kernel count
		.args
		.config
			.dims x
			.sgprsnum 3
			.vgprsnum 20
			.floatmode 0xf0
			.localsize 0
			.userdatanum 0
			.scratchbuffer 0
			.machine 1, 0, 0, 0
	.globl SCRATCH_RSRC_DWORD0
	.globl SCRATCH_RSRC_DWORD1

	.section .text
	.p2align 8
	.globl spill
spill:
	.skip 256
	s_mov_b32 s20, SCRATCH_RSRC_DWORD0@abs32@lo
	s_mov_b32 s21, SCRATCH_RSRC_DWORD1@abs32@hi
	buffer_store_dword v0, off, s[20:23], s11 offset:16
	v_mov_b32_e32 v9, 0x3fc00000
	s_endpgm
	.p2align 8
	.globl count
count:
	.skip 256
.Ltext_0300:
	s_sub_u32 s0, s0, 1
	s_cbranch_scc0 .Ltext_0300
	s_endpgm

	.section .rodata
	.long 0x00000002, 0x00000003, 0x00000005, 0x00000007

; The rest says how the file is laid out. Without it the file gets the standard layout.
	.section .AMDGPU.config
	.section .shstrtab,"",@strtab
	.section .symtab,"",@symtab,24
	.p2align 3
	.section .strtab,"",@strtab
	.section .rel.text,"",@0x9,16
	.p2align 3
	.elf_file relocatable, abi_version=0, flags=0x0, names=.shstrtab
	.elf_section .text
	.elf_section .rodata
	.elf_section .AMDGPU.config
	.elf_section .shstrtab
		.elf_strings as_used
	.elf_section .symtab, link=.strtab
		.elf_symbols spill, count, SCRATCH_RSRC_DWORD0, SCRATCH_RSRC_DWORD1
	.elf_section .strtab
		.elf_strings as_used
	.elf_section .rel.text, link=.symtab, info=.text
		.elf_relocations
