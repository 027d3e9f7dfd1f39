; gfxisa listing, format version 1
	.format amd
	.gpu Tahiti
	.32bit
	.compile_options "-O2"
	.driver_info "@(#) OpenCL 1.2 AMD-APP (1800.5).  Driver version: 1800.5 (VM)"

	.globaldata
	.long 0x00000002, 0x00000003, 0x00000005, 0x00000007

	.kernel gather
	.config
		.dims xy
		.cws 16, 4, 1
		.sgprsnum 22
		.vgprsnum 10
		.localsize 1024
		.floatmode 0xc0
		.scratchbuffer 48
		.uavid 11
		.uavprivate 48
		.printfid 9
		.privateid 8
		.cbid 10
		.useconstdata
		.userdata ptr_uav_table, 0, 2, 2
		.userdata imm_const_buffer, 1, 4, 4
		.arg count, "uint", uint
		.arg input, "sample*", float4*, global, const restrict, 12
		.arg tile, "float*", float*, local
		.arg options, "options_t", structure, 24
		.arg picture, "image2d_t", image2d, write_only, 3
		.arg spare, "int*", int*, global, , 11, unused
		.sampler 0x15
	.text
	s_buffer_load_dword s0, s[4:7], 0x0
	s_waitcnt lgkmcnt(0)
.Lgather_0008:
	ds_write_b32 v0, v1
	s_sub_u32 s0, s0, 1
	s_cbranch_scc0 .Lgather_0008
	s_endpgm

	.kernel idle
	.config
		.dims x
		.sgprsnum 1
		.vgprsnum 3
		.localsize 0
		.floatmode 0xc0
		.scratchbuffer 0
		.uavid 11
		.uavprivate 0
		.printfid 9
		.privateid 8
		.cbid 10
	.text
	v_mov_b32_e32 v2, 1.0
	s_endpgm
