; gfxisa listing, format version 1
label_0000:
	v_add_f32_e32 v1, 1.0, v2
	v_mov_b32_e32 v0, lit(0x1)
	s_cbranch_scc1 label_0000
	.long 0xbfff0000 ; unknown sopp opcode 0x7f
	s_endpgm
	.byte 0x07
