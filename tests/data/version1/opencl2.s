; gfxisa listing, format version 1
	.format amdcl2
	.gpu Bonaire
	.64bit
	.driver_version 200406
	.compile_options "-cl-std=CL2.0"
	.acl_version "AMD-COMP-LIB-v0.8 (0.0.SC_BUILD_NUMBER)"
	.reloc_fill 0x55555555

	.sampler 0x15

	.globaldata
	.long 0x00000002, 0x00000003
.Lconstants_0008:
	.long 0x00000005, 0x00000007
sampler_0:
	.long 0x00000000, 0x00000000
	.samplerreloc sampler_0, 0

	.rwdata
.Lvariables_0000:
	.long 0x00000001

	.bssdata align=8
	.zero 40

	.kernel gather
	.config
		.dims xy
		.cws 16, 4, 1
		.sgprsnum 22
		.vgprsnum 10
		.localsize 1024
		.floatmode 0xc0
		.scratchbuffer 48
		.dx10clamp
		.useargs
		.usesetup
		.arg _.global_offset_0, "size_t", long
		.arg _.global_offset_1, "size_t", long
		.arg _.global_offset_2, "size_t", long
		.arg _.printf_buffer, "size_t", void*, global, , rdonly
		.arg _.vqueue_pointer, "size_t", long
		.arg _.aqlwrap_pointer, "size_t", long
		.arg count, "uint", uint
		.arg input, "float4*", float4*, global, const restrict
		.arg tile, "float*", float*, local
		.arg options, "options_t", structure, 24
		.arg picture, "image2d_t", image2d, write_only, 3
		.arg spare, "int*", int*, global, , rdonly
	.text
	s_mov_b32 s0, .Lconstants_0008@abs32@lo
	s_mov_b32 s1, .Lconstants_0008@abs32@hi
.Lgather_0010:
	ds_write_b32 v0, v1
	s_sub_u32 s0, s0, 1
	s_cbranch_scc0 .Lgather_0010
	s_endpgm

	.kernel idle
	.config
		.dims x
		.sgprsnum 5
		.vgprsnum 3
		.localsize 0
		.floatmode 0xc0
		.scratchbuffer 0
		.dx10clamp
	.text
	s_mov_b32 s0, .Lvariables_0000@abs32@lo
	v_mov_b32_e32 v2, 1.0
	s_endpgm
