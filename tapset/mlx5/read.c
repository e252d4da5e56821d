// SPDX-License-Identifier: GPL-2.0-or-later
/* The firmware starts every answer with a status, and a big-endian syndrome in its second word. */

#define IBT_SYNDROME_OFFSET 4

static void ibt_read_firmware_command(struct ibt_firmware_command_fields *out, s64 opcode,
				      unsigned long answer)
{
	__be32 syndrome;

	*out = ibt_unknown_firmware_command;
	out->fw_opcode = opcode;
	out->fw_status = ibt_u8(answer);
	if (ibt_copy(&syndrome, answer + IBT_SYNDROME_OFFSET, sizeof(syndrome)))
		out->syndrome = be32_to_cpu(syndrome);
}
