; Leaves the sum of the numbers from 1 to s0 in v1.
	.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
	.p2align 8
sum:
	v_mov_b32 v1, 0
	s_branch test
again:
	v_add_nc_u32 v1, s0, v1
	s_sub_u32 s0, s0, 1
test:
	s_cmp_lg_u32 s0, 0
	s_cbranch_scc1 again
	s_endpgm

	.rodata
	.amdhsa_kernel sum
		.amdhsa_wavefront_size32 1
		.amdhsa_next_free_vgpr 2
		.amdhsa_next_free_sgpr 1
	.end_amdhsa_kernel
