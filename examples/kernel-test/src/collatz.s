; Replaces each number in a buffer by its steps to 1 under Collatz's rule. For one work-group.
; At the start s[0:1] points to the arguments, and v0 is the work-item's number.
	.p2align 8
collatz:
	s_load_dwordx2 s[0:1], s[0:1], 0
	v_lshlrev_b32 v0, 2, v0
	s_waitcnt lgkmcnt(0)
	global_load_dword v1, v0, s[0:1]
	v_mov_b32 v2, 0
	s_mov_b64 s[2:3], exec
	s_waitcnt vmcnt(0)
again:
	v_cmpx_ne_u32 vcc, 1, v1        ; lanes that have arrived stay off
	s_cbranch_execz done
	v_and_b32 v3, 1, v1
	v_cmp_eq_u32 vcc, 1, v3
	v_lshl_add_u32 v3, v1, 1, v1
	v_add_u32 v3, 1, v3
	v_lshrrev_b32 v1, 1, v1
	v_cndmask_b32 v1, v1, v3, vcc
	v_add_u32 v2, 1, v2
	s_branch again
done:
	s_mov_b64 exec, s[2:3]
	global_store_dword v0, v2, s[0:1]
	s_endpgm

	.rodata
	.amdhsa_kernel collatz
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_next_free_vgpr .amdgcn.next_free_vgpr
		.amdhsa_next_free_sgpr .amdgcn.next_free_sgpr
	.end_amdhsa_kernel
