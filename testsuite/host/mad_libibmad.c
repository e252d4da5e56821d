// SPDX-License-Identifier: GPL-2.0-or-later
/* Decodes seeded random MADs with our tables and with libibmad's, and prints where they differ. */
#include <infiniband/mad.h>
#include <stdio.h>
#include <stdlib.h>

#include "mad/mad_tables.h"

#define ROUNDS 1000

/* libibmad's fields from @first on, by our names: "-" skips one, and "X*N" is X0 to X(N-1). */
static const struct run {
	u8 class, attribute;
	u8 offset; /* where libibmad's field counts from */
	enum MAD_FIELDS first;
	const char *names;
} runs[] = {
	{ 4, 0x12, 0, IB_MAD_CLASSVER_F,
	  "ClassVersion MgmtClass BaseVersion Status - - - - TransactionID AttributeID AttributeModifier" },
	{ 0x81, 0x11, 0, IB_DRSMP_HOPCNT_F, "HopCount HopPointer - D - - - M_Key DrDLID DrSLID" },
	{ 0x81, 0x11, 0, IB_DRSMP_PATH_F, "InitialPath ReturnPath" },
	{ 3, 0x35, 0, IB_SA_MKEY_F, "SM_Key AttributeOffset ComponentMask" },
	{ 3, 0x11, 0, IB_SA_RMPP_VERS_F,
	  "RMPPVersion RMPPType RRespTime RMPPFlags RMPPStatus - SegmentNumber - PayloadLength" },
	{ 1, 0x15, 64, IB_PORT_FIRST_F,
	  "M_Key GidPrefix LID MasterSMLID CapabilityMask DiagCode M_KeyLeasePeriod LocalPortNum "
	  "LinkWidthEnabled LinkWidthSupported LinkWidthActive LinkSpeedSupported PortState "
	  "PortPhysicalState LinkDownDefaultState M_KeyProtectBits LMC LinkSpeedActive "
	  "LinkSpeedEnabled NeighborMTU MasterSMSL VLCap InitType VLHighLimit VLArbitrationHighCap "
	  "VLArbitrationLowCap InitTypeReply MTUCap VLStallCount HOQLife OperationalVLs "
	  "PartitionEnforcementInbound PartitionEnforcementOutbound FilterRawInbound "
	  "FilterRawOutbound M_KeyViolations P_KeyViolations Q_KeyViolations GUIDCap "
	  "ClientReregister MulticastPKeyTrapSuppressionEnabled SubnetTimeOut RespTimeValue "
	  "LocalPhyErrors OverrunErrors MaxCreditHint LinkRoundTripLatency" },
	{ 1, 0x15, 64, IB_PORT_CAPMASK2_F,
	  "CapabilityMask2 LinkSpeedExtActive LinkSpeedExtSupported LinkSpeedExtEnabled" },
	{ 1, 0x11, 64, IB_NODE_FIRST_F,
	  "BaseVersion ClassVersion NodeType NumPorts SystemImageGUID NodeGUID PortGUID "
	  "PartitionCap DeviceID Revision LocalPortNum VendorID" },
	{ 1, 0x10, 64, IB_NODE_DESC_F, "NodeString" },
	{ 1, 0x02, 64, IB_NOTICE_IS_GENERIC_F,
	  "IsGeneric Type ProducerType TrapNumber IssuerLID NoticeToggle NoticeCount DataDetails" },
	{ 1, 0x20, 64, IB_SMINFO_GUID_F, "GUID SM_Key ActCount Priority SMState" },
	{ 3, 0x35, 56, IB_SA_PR_DGID_F, "DGID SGID DLID SLID NumbPath SL" },
	{ 3, 0x38, 56, IB_SA_MCM_MGID_F,
	  "MGID PortGID Q_Key MLID SL MTU Rate TClass P_Key FlowLabel JoinState ProxyJoin" },
	{ 4, 0x01, 64, IB_CPI_BASEVER_F,
	  "BaseVersion ClassVersion CapabilityMask CapabilityMask2 RespTimeValue RedirectGID "
	  "RedirectTC RedirectSL RedirectFL RedirectLID RedirectP_Key RedirectQP RedirectQ_Key "
	  "TrapGID TrapTC TrapSL TrapFL TrapLID TrapP_Key TrapHL TrapQP TrapQ_Key" },
	/* Not QP1Dropped, which libibmad reads from VL15Dropped's bits. */
	{ 4, 0x12, 64, IB_PC_FIRST_F,
	  "PortSelect CounterSelect SymbolErrorCounter LinkErrorRecoveryCounter LinkDownedCounter "
	  "PortRcvErrors PortRcvRemotePhysicalErrors PortRcvSwitchRelayErrors PortXmitDiscards "
	  "PortXmitConstraintErrors PortRcvConstraintErrors CounterSelect2 "
	  "LocalLinkIntegrityErrors ExcessiveBufferOverrunErrors VL15Dropped PortXmitData "
	  "PortRcvData PortXmitPkts PortRcvPkts PortXmitWait" },
	{ 4, 0x15, 64, IB_PC_RCV_LOCAL_PHY_ERR_F,
	  "PortLocalPhysicalErrors PortMalformedPktErrors PortBufferOverrunErrors "
	  "PortDLIDMappingErrors PortVLMappingErrors PortLoopingErrors" },
	{ 4, 0x16, 64, IB_PC_XMT_INACT_DISC_F,
	  "PortInactiveDiscards PortNeighborMTUDiscards PortSwLifetimeLimitDiscards "
	  "PortSwHOQLifetimeLimitDiscards" },
	{ 4, 0x1d, 64, IB_PC_EXT_FIRST_F,
	  "PortSelect CounterSelect PortXmitData PortRcvData PortXmitPkts PortRcvPkts "
	  "PortUnicastXmitPkts PortUnicastRcvPkts PortMulticastXmitPkts PortMulticastRcvPkts" },
	{ 4, 0x1d, 64, IB_PC_EXT_COUNTER_SELECT2_F,
	  "CounterSelect2 SymbolErrorCounter LinkErrorRecoveryCounter LinkDownedCounter "
	  "PortRcvErrors PortRcvRemotePhysicalErrors PortRcvSwitchRelayErrors PortXmitDiscards "
	  "PortXmitConstraintErrors PortRcvConstraintErrors LocalLinkIntegrityErrors "
	  "ExcessiveBufferOverrunErrors VL15Dropped PortXmitWait QP1Dropped" },
	{ 4, 0x36, 64, IB_PC_XMT_DATA_SL_FIRST_F, "PortXmitDataSL*16" },
	{ 4, 0x37, 64, IB_PC_RCV_DATA_SL_FIRST_F, "PortRcvDataSL*16" },
};

static bool agrees_once(const struct run *run, const char *name, enum MAD_FIELDS field)
{
	u8 bytes[IBT_MAD_SIZE];
	union {
		u32 narrow;
		u64 wide;
		u8 bytes[IBT_MAD_SIZE];
	} theirs = { .wide = 0 };
	struct ibt_mad_item item;
	struct ibt_mad mad;
	const u8 *ours;
	size_t size;

	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = random();
	memcpy(bytes, (u8[]){ 1, run->class, ibt_mad_class_of(run->class)->version }, 3);
	memcpy(bytes + IBT_MAD_ATTRIBUTE, (u8[]){ 0, run->attribute }, 2);
	bytes[IBT_RMPP_FLAGS] &= ~IBT_RMPP_ACTIVE;
	bytes[IBT_RMPP_FLAGS] |= run->first == IB_SA_RMPP_VERS_F;

	ibt_mad_open(&mad, bytes, sizeof(bytes), true);
	if (!ibt_mad_find(&mad, name, &item))
		return false;
	mad_decode_field(bytes + run->offset, field, &theirs);
	/* An MTU or a rate that is not set. */
	if (!ibt_mad_known(&mad, &item))
		return !theirs.narrow;
	if (ibt_mad_is_number(item.field))
		return (u64)ibt_mad_number(&mad, &item) ==
		       (item.field->width > 32 ? theirs.wide : theirs.narrow);
	ours = ibt_mad_bytes(&mad, &item, &size);
	return !memcmp(ours, theirs.bytes, size);
}

static void compare(const struct run *run, const char *name, enum MAD_FIELDS field)
{
	int agreed = 0;

	for (int i = 0; i < ROUNDS; i++)
		agreed += agrees_once(run, name, field);
	printf("%s %s %s %s\n", agreed == ROUNDS ? "same" : "differs",
	       ibt_mad_attribute_name(run->class, run->attribute), name, mad_field_name(field));
}

int main(void)
{
	srandom(1);
	for (const struct run *run = runs; run < runs + ARRAY_SIZE(runs); run++) {
		char *names = strdup(run->names), *rest = names, *name, numbered[64];
		enum MAD_FIELDS field = run->first;

		while ((name = strsep(&rest, " "))) {
			char *count = name;

			strsep(&count, "*");
			for (long i = 0; i < (count ? strtol(count, NULL, 10) : 1); i++, field++) {
				snprintf(numbered, sizeof(numbered), "%s%ld", name, i);
				if (*name != '-')
					compare(run, count ? numbered : name, field);
			}
		}
		free(names);
	}
	return 0;
}
