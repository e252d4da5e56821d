// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The layouts of management datagrams, from the InfiniBand specification, volume 1.
 * A field is a name, its first bit and its width. To decode another attribute,
 * list its FIELDS and enter it as DECODED in its class's list.
 */
#include "mad_tables.h"

/* clang-format off */
#define F_DEC(name, bit, width) { #name, bit, width, IBT_SHOW_DECIMAL, 0, 0, 0 }
#define F_HEX(name, bit, width) { #name, bit, width, IBT_SHOW_HEX, 0, 0, 0 }
#define F_ENUM(name, bit, width, names) { #name, bit, width, IBT_SHOW_ENUM, IBT_ENUM_##names, 0, 0 }
#define F_BYTES(name, bit, width) { #name, bit, width, IBT_SHOW_BYTES, 0, 0, 0 }
#define F_TEXT(name, bit, width) { #name, bit, width, IBT_SHOW_TEXT, 0, 0, 0 }
#define F_ROUTE(name, bit, width) { #name, bit, width, IBT_SHOW_ROUTE, 0, 0, 0 }
#define F_KEY(name, bit) { #name, bit, 64, IBT_SHOW_KEY, 0, 0, 0 }
#define F_MASK(name, bit) { #name, bit, 64, IBT_SHOW_MASK, 0, 0, 0 }
#define F_GID(name, bit) { #name, bit, 128, IBT_SHOW_GID, 0, 0, 0 }
#define F_IPV4(name, bit) { #name, bit, 32, IBT_SHOW_IPV4, 0, 0, 0 }
#define F_RATE(name, bit) { #name, bit, 6, IBT_SHOW_RATE, 0, 0, 0 }
#define F_CODED(name, bit, width, show, coding) \
	{ #name, bit, width, IBT_SHOW_##show, 0, 0, IBT_CODING_##coding }
#define F_LE16(name, bit) F_CODED(name, bit, 16, DECIMAL, LITTLE_ENDIAN)
/* An SA record's field, led by its bit in the component mask. */
#define COMPONENT(n, name, bit, width, show) { #name, bit, width, IBT_SHOW_##show, 0, 1U << (n), 0 }
#define COMPONENT_MTU(n, name, bit) { #name, bit, 6, IBT_SHOW_ENUM, IBT_ENUM_mad_mtu, 1U << (n), 0 }

#define FOUR(F, name, bit, width, a, b, c, d) \
	F(name##a, (bit) + (a) * (width), width), F(name##b, (bit) + (b) * (width), width), \
	F(name##c, (bit) + (c) * (width), width), F(name##d, (bit) + (d) * (width), width)
#define SIXTEEN(F, name, bit, width) \
	FOUR(F, name, bit, width, 0, 1, 2, 3), FOUR(F, name, bit, width, 4, 5, 6, 7), \
	FOUR(F, name, bit, width, 8, 9, 10, 11), FOUR(F, name, bit, width, 12, 13, 14, 15)
#define REQ_PATH(path, bit) \
	F_DEC(path##LocalPortLID, bit, 16), F_DEC(path##RemotePortLID, (bit) + 16, 16), \
	F_GID(path##LocalPortGID, (bit) + 32), F_GID(path##RemotePortGID, (bit) + 160), \
	F_DEC(path##FlowLabel, (bit) + 288, 20), F_RATE(path##PacketRate, (bit) + 314), \
	F_DEC(path##TrafficClass, (bit) + 320, 8), F_DEC(path##HopLimit, (bit) + 328, 8), \
	F_DEC(path##SL, (bit) + 336, 4), F_DEC(path##SubnetLocal, (bit) + 340, 1), \
	F_DEC(path##LocalACKTimeout, (bit) + 344, 5)

#define FIELDS(name) static const struct ibt_mad_field ibt_mad_##name[]
#define PART(title, name) { title, ibt_mad_##name, ARRAY_SIZE(ibt_mad_##name) }
#define DECODED(id, name) { id, { #name, ibt_mad_##name, ARRAY_SIZE(ibt_mad_##name) } }
#define NAMED(id, name) { id, { #name, NULL, 0 } }
#define ATTRIBUTES(class) ibt_##class##_attributes, ARRAY_SIZE(ibt_##class##_attributes)

/* Headers. Their bits count from the start of the MAD. */

FIELDS(MAD) = {
	F_DEC(BaseVersion, 0, 8), F_ENUM(MgmtClass, 8, 8, ib_mad_class), F_DEC(ClassVersion, 16, 8),
	F_ENUM(Method, 24, 8, ib_mad_method), F_HEX(Status, 32, 16), F_HEX(ClassSpecific, 48, 16),
	F_HEX(TransactionID, 64, 64), F_HEX(AttributeID, 128, 16),
	F_HEX(AttributeModifier, 160, 32),
};

/* In an ACK, PayloadLength is NewWindowLast. */
FIELDS(RMPP) = {
	F_DEC(RMPPVersion, 192, 8), F_ENUM(RMPPType, 200, 8, mad_rmpp_type),
	F_DEC(RRespTime, 208, 5), F_HEX(RMPPFlags, 213, 3), F_DEC(RMPPStatus, 216, 8),
	F_DEC(SegmentNumber, 224, 32), F_DEC(PayloadLength, 256, 32),
};

FIELDS(SMP) = {
	F_KEY(M_Key, 192),
};

FIELDS(DirectedSMP) = {
	F_DEC(D, 32, 1), F_DEC(HopPointer, 48, 8), F_DEC(HopCount, 56, 8), F_KEY(M_Key, 192),
	F_DEC(DrSLID, 256, 16), F_DEC(DrDLID, 272, 16), F_ROUTE(InitialPath, 1024, 512),
	F_ROUTE(ReturnPath, 1536, 512),
};

FIELDS(SA) = {
	F_KEY(SM_Key, 288), F_DEC(AttributeOffset, 352, 16), F_MASK(ComponentMask, 384),
};

/* What is not decoded, and what several classes share. */

FIELDS(Data) = {
	F_BYTES(Data, 0, 1856),
};

FIELDS(SMPData) = {
	F_BYTES(Data, 0, 512),
};

FIELDS(ClassPortInfo) = {
	F_DEC(BaseVersion, 0, 8), F_DEC(ClassVersion, 8, 8), F_HEX(CapabilityMask, 16, 16),
	F_HEX(CapabilityMask2, 32, 27), F_DEC(RespTimeValue, 59, 5), F_GID(RedirectGID, 64),
	F_DEC(RedirectTC, 192, 8), F_DEC(RedirectSL, 200, 4), F_DEC(RedirectFL, 204, 20),
	F_DEC(RedirectLID, 224, 16), F_HEX(RedirectP_Key, 240, 16), F_HEX(RedirectQP, 264, 24),
	F_HEX(RedirectQ_Key, 288, 32), F_GID(TrapGID, 320), F_DEC(TrapTC, 448, 8),
	F_DEC(TrapSL, 456, 4), F_DEC(TrapFL, 460, 20), F_DEC(TrapLID, 480, 16),
	F_HEX(TrapP_Key, 496, 16), F_DEC(TrapHL, 512, 8), F_HEX(TrapQP, 520, 24),
	F_HEX(TrapQ_Key, 544, 32),
};

/* In a vendor's notice, ProducerType is VendorID and TrapNumber is DeviceID. */
FIELDS(Notice) = {
	F_DEC(IsGeneric, 0, 1), F_DEC(Type, 1, 7), F_DEC(ProducerType, 8, 24),
	F_DEC(TrapNumber, 32, 16), F_DEC(IssuerLID, 48, 16), F_DEC(NoticeToggle, 64, 1),
	F_DEC(NoticeCount, 65, 15), F_BYTES(DataDetails, 80, 432),
};

/* Subnet management. */

FIELDS(NodeDescription) = {
	F_TEXT(NodeString, 0, 512),
};

FIELDS(NodeInfo) = {
	F_DEC(BaseVersion, 0, 8), F_DEC(ClassVersion, 8, 8), F_ENUM(NodeType, 16, 8, mad_node_type),
	F_DEC(NumPorts, 24, 8), F_HEX(SystemImageGUID, 32, 64), F_HEX(NodeGUID, 96, 64),
	F_HEX(PortGUID, 160, 64), F_DEC(PartitionCap, 224, 16), F_HEX(DeviceID, 240, 16),
	F_HEX(Revision, 256, 32), F_DEC(LocalPortNum, 288, 8), F_HEX(VendorID, 296, 24),
};

FIELDS(PortInfo) = {
	F_KEY(M_Key, 0), F_HEX(GidPrefix, 64, 64), F_DEC(LID, 128, 16), F_DEC(MasterSMLID, 144, 16),
	F_HEX(CapabilityMask, 160, 32), F_HEX(DiagCode, 192, 16), F_DEC(M_KeyLeasePeriod, 208, 16),
	F_DEC(LocalPortNum, 224, 8), F_DEC(LinkWidthEnabled, 232, 8),
	F_DEC(LinkWidthSupported, 240, 8), F_DEC(LinkWidthActive, 248, 8),
	F_DEC(LinkSpeedSupported, 256, 4), F_ENUM(PortState, 260, 4, mad_port_state),
	F_ENUM(PortPhysicalState, 264, 4, mad_physical_state), F_DEC(LinkDownDefaultState, 268, 4),
	F_DEC(M_KeyProtectBits, 272, 2), F_DEC(LMC, 277, 3), F_DEC(LinkSpeedActive, 280, 4),
	F_DEC(LinkSpeedEnabled, 284, 4), F_ENUM(NeighborMTU, 288, 4, mad_mtu),
	F_DEC(MasterSMSL, 292, 4), F_DEC(VLCap, 296, 4), F_DEC(InitType, 300, 4),
	F_DEC(VLHighLimit, 304, 8), F_DEC(VLArbitrationHighCap, 312, 8),
	F_DEC(VLArbitrationLowCap, 320, 8), F_DEC(InitTypeReply, 328, 4),
	F_ENUM(MTUCap, 332, 4, mad_mtu), F_DEC(VLStallCount, 336, 3), F_DEC(HOQLife, 339, 5),
	F_DEC(OperationalVLs, 344, 4), F_DEC(PartitionEnforcementInbound, 348, 1),
	F_DEC(PartitionEnforcementOutbound, 349, 1), F_DEC(FilterRawInbound, 350, 1),
	F_DEC(FilterRawOutbound, 351, 1), F_DEC(M_KeyViolations, 352, 16),
	F_DEC(P_KeyViolations, 368, 16), F_DEC(Q_KeyViolations, 384, 16), F_DEC(GUIDCap, 400, 8),
	F_DEC(ClientReregister, 408, 1), F_DEC(MulticastPKeyTrapSuppressionEnabled, 409, 2),
	F_DEC(SubnetTimeOut, 411, 5), F_DEC(RespTimeValue, 419, 5), F_DEC(LocalPhyErrors, 424, 4),
	F_DEC(OverrunErrors, 428, 4), F_DEC(MaxCreditHint, 432, 16),
	F_DEC(LinkSpeedExtActive2, 449, 2), F_DEC(LinkSpeedExtSupported2, 451, 2),
	F_DEC(LinkSpeedExtEnabled2, 453, 3),
	F_DEC(LinkRoundTripLatency, 456, 24), F_HEX(CapabilityMask2, 480, 16),
	F_DEC(LinkSpeedExtActive, 496, 4), F_DEC(LinkSpeedExtSupported, 500, 4),
	F_DEC(LinkSpeedExtEnabled, 507, 5),
};

FIELDS(P_KeyTable) = {
	SIXTEEN(F_HEX, P_Key, 0, 16), F_HEX(P_Key16, 256, 16), F_HEX(P_Key17, 272, 16),
	F_HEX(P_Key18, 288, 16), F_HEX(P_Key19, 304, 16), F_HEX(P_Key20, 320, 16),
	F_HEX(P_Key21, 336, 16), F_HEX(P_Key22, 352, 16), F_HEX(P_Key23, 368, 16),
	F_HEX(P_Key24, 384, 16), F_HEX(P_Key25, 400, 16), F_HEX(P_Key26, 416, 16),
	F_HEX(P_Key27, 432, 16), F_HEX(P_Key28, 448, 16), F_HEX(P_Key29, 464, 16),
	F_HEX(P_Key30, 480, 16), F_HEX(P_Key31, 496, 16),
};

FIELDS(SMInfo) = {
	F_HEX(GUID, 0, 64), F_KEY(SM_Key, 64), F_DEC(ActCount, 128, 32), F_DEC(Priority, 160, 4),
	F_ENUM(SMState, 164, 4, mad_sm_state),
};

static const struct ibt_mad_attribute ibt_smp_attributes[] = {
	DECODED(0x02, Notice), DECODED(0x10, NodeDescription), DECODED(0x11, NodeInfo),
	NAMED(0x12, SwitchInfo), NAMED(0x14, GUIDInfo), DECODED(0x15, PortInfo),
	DECODED(0x16, P_KeyTable), NAMED(0x17, SLtoVLMappingTable), NAMED(0x18, VLArbitrationTable),
	NAMED(0x19, LinearForwardingTable), NAMED(0x1b, MulticastForwardingTable),
	DECODED(0x20, SMInfo), NAMED(0x30, VendorDiag), NAMED(0x31, LedInfo),
};

/* Subnet administration. */

FIELDS(PathRecord) = {
	{ "ServiceID", 0, 64, IBT_SHOW_HEX, 0, 3, 0 }, COMPONENT(2, DGID, 64, 128, GID),
	COMPONENT(3, SGID, 192, 128, GID), COMPONENT(4, DLID, 320, 16, DECIMAL),
	COMPONENT(5, SLID, 336, 16, DECIMAL), COMPONENT(6, RawTraffic, 352, 1, DECIMAL),
	COMPONENT(8, FlowLabel, 356, 20, DECIMAL), COMPONENT(9, HopLimit, 376, 8, DECIMAL),
	COMPONENT(10, TClass, 384, 8, DECIMAL), COMPONENT(11, Reversible, 392, 1, DECIMAL),
	COMPONENT(12, NumbPath, 393, 7, DECIMAL), COMPONENT(13, P_Key, 400, 16, HEX),
	COMPONENT(14, QoSClass, 416, 12, DECIMAL), COMPONENT(15, SL, 428, 4, DECIMAL),
	COMPONENT(16, MTUSelector, 432, 2, DECIMAL), COMPONENT_MTU(17, MTU, 434),
	COMPONENT(18, RateSelector, 440, 2, DECIMAL), COMPONENT(19, Rate, 442, 6, RATE),
	COMPONENT(20, PacketLifeTimeSelector, 448, 2, DECIMAL),
	COMPONENT(21, PacketLifeTime, 450, 6, DECIMAL), COMPONENT(22, Preference, 456, 8, DECIMAL),
};

FIELDS(MCMemberRecord) = {
	COMPONENT(0, MGID, 0, 128, GID), COMPONENT(1, PortGID, 128, 128, GID),
	COMPONENT(2, Q_Key, 256, 32, HEX), COMPONENT(3, MLID, 288, 16, DECIMAL),
	COMPONENT(4, MTUSelector, 304, 2, DECIMAL), COMPONENT_MTU(5, MTU, 306),
	COMPONENT(6, TClass, 312, 8, DECIMAL), COMPONENT(7, P_Key, 320, 16, HEX),
	COMPONENT(8, RateSelector, 336, 2, DECIMAL), COMPONENT(9, Rate, 338, 6, RATE),
	COMPONENT(10, PacketLifeTimeSelector, 344, 2, DECIMAL),
	COMPONENT(11, PacketLifeTime, 346, 6, DECIMAL), COMPONENT(12, SL, 352, 4, DECIMAL),
	COMPONENT(13, FlowLabel, 356, 20, DECIMAL), COMPONENT(14, HopLimit, 376, 8, DECIMAL),
	COMPONENT(15, Scope, 384, 4, DECIMAL), COMPONENT(16, JoinState, 388, 4, HEX),
	COMPONENT(17, ProxyJoin, 392, 1, DECIMAL),
};

static const struct ibt_mad_attribute ibt_sa_attributes[] = {
	DECODED(0x01, ClassPortInfo), DECODED(0x02, Notice), NAMED(0x03, InformInfo),
	NAMED(0x11, NodeRecord), NAMED(0x12, PortInfoRecord), NAMED(0x13, SLtoVLMappingTableRecord),
	NAMED(0x14, SwitchInfoRecord), NAMED(0x15, LinearForwardingTableRecord),
	NAMED(0x17, MulticastForwardingTableRecord), NAMED(0x18, SMInfoRecord),
	NAMED(0x20, LinkRecord), NAMED(0x30, GUIDInfoRecord), NAMED(0x31, ServiceRecord),
	NAMED(0x33, P_KeyTableRecord), DECODED(0x35, PathRecord),
	NAMED(0x36, VLArbitrationTableRecord), DECODED(0x38, MCMemberRecord),
	NAMED(0x39, TraceRecord), NAMED(0x3a, MultiPathRecord), NAMED(0xf3, InformInfoRecord),
};

/* Performance management. */

FIELDS(PortCounters) = {
	F_DEC(PortSelect, 8, 8), F_HEX(CounterSelect, 16, 16), F_DEC(SymbolErrorCounter, 32, 16),
	F_DEC(LinkErrorRecoveryCounter, 48, 8), F_DEC(LinkDownedCounter, 56, 8),
	F_DEC(PortRcvErrors, 64, 16), F_DEC(PortRcvRemotePhysicalErrors, 80, 16),
	F_DEC(PortRcvSwitchRelayErrors, 96, 16), F_DEC(PortXmitDiscards, 112, 16),
	F_DEC(PortXmitConstraintErrors, 128, 8), F_DEC(PortRcvConstraintErrors, 136, 8),
	F_HEX(CounterSelect2, 144, 8), F_DEC(LocalLinkIntegrityErrors, 152, 4),
	F_DEC(ExcessiveBufferOverrunErrors, 156, 4), F_DEC(QP1Dropped, 160, 16),
	F_DEC(VL15Dropped, 176, 16), F_DEC(PortXmitData, 192, 32), F_DEC(PortRcvData, 224, 32),
	F_DEC(PortXmitPkts, 256, 32), F_DEC(PortRcvPkts, 288, 32), F_DEC(PortXmitWait, 320, 32),
};

FIELDS(PortRcvErrorDetails) = {
	F_DEC(PortSelect, 8, 8), F_HEX(CounterSelect, 16, 16),
	F_DEC(PortLocalPhysicalErrors, 32, 16), F_DEC(PortMalformedPktErrors, 48, 16),
	F_DEC(PortBufferOverrunErrors, 64, 16), F_DEC(PortDLIDMappingErrors, 80, 16),
	F_DEC(PortVLMappingErrors, 96, 16), F_DEC(PortLoopingErrors, 112, 16),
};

FIELDS(PortXmitDiscardDetails) = {
	F_DEC(PortSelect, 8, 8), F_HEX(CounterSelect, 16, 16), F_DEC(PortInactiveDiscards, 32, 16),
	F_DEC(PortNeighborMTUDiscards, 48, 16), F_DEC(PortSwLifetimeLimitDiscards, 64, 16),
	F_DEC(PortSwHOQLifetimeLimitDiscards, 80, 16),
};

FIELDS(PortCountersExtended) = {
	F_DEC(PortSelect, 8, 8), F_HEX(CounterSelect, 16, 16), F_HEX(CounterSelect2, 32, 32),
	F_DEC(PortXmitData, 64, 64), F_DEC(PortRcvData, 128, 64), F_DEC(PortXmitPkts, 192, 64),
	F_DEC(PortRcvPkts, 256, 64), F_DEC(PortUnicastXmitPkts, 320, 64),
	F_DEC(PortUnicastRcvPkts, 384, 64), F_DEC(PortMulticastXmitPkts, 448, 64),
	F_DEC(PortMulticastRcvPkts, 512, 64), F_DEC(SymbolErrorCounter, 576, 64),
	F_DEC(LinkErrorRecoveryCounter, 640, 64), F_DEC(LinkDownedCounter, 704, 64),
	F_DEC(PortRcvErrors, 768, 64), F_DEC(PortRcvRemotePhysicalErrors, 832, 64),
	F_DEC(PortRcvSwitchRelayErrors, 896, 64), F_DEC(PortXmitDiscards, 960, 64),
	F_DEC(PortXmitConstraintErrors, 1024, 64), F_DEC(PortRcvConstraintErrors, 1088, 64),
	F_DEC(LocalLinkIntegrityErrors, 1152, 64), F_DEC(ExcessiveBufferOverrunErrors, 1216, 64),
	F_DEC(VL15Dropped, 1280, 64), F_DEC(PortXmitWait, 1344, 64), F_DEC(QP1Dropped, 1408, 64),
};

FIELDS(PortXmitDataSL) = {
	F_DEC(PortSelect, 8, 8), F_HEX(CounterSelect, 16, 16),
	SIXTEEN(F_DEC, PortXmitDataSL, 32, 32),
};

FIELDS(PortRcvDataSL) = {
	F_DEC(PortSelect, 8, 8), F_HEX(CounterSelect, 16, 16),
	SIXTEEN(F_DEC, PortRcvDataSL, 32, 32),
};

static const struct ibt_mad_attribute ibt_perf_attributes[] = {
	DECODED(0x01, ClassPortInfo), NAMED(0x10, PortSamplesControl),
	NAMED(0x11, PortSamplesResult), DECODED(0x12, PortCounters),
	DECODED(0x15, PortRcvErrorDetails), DECODED(0x16, PortXmitDiscardDetails),
	DECODED(0x1d, PortCountersExtended), DECODED(0x36, PortXmitDataSL),
	DECODED(0x37, PortRcvDataSL),
};

/* Connection management. */

FIELDS(REQ) = {
	F_HEX(LocalCommID, 0, 32), F_HEX(VendorID, 40, 24), F_HEX(ServiceID, 64, 64),
	F_HEX(LocalCAGUID, 128, 64), F_HEX(LocalQ_Key, 224, 32), F_HEX(LocalQPN, 256, 24),
	F_DEC(ResponderResources, 280, 8), F_HEX(LocalEECN, 288, 24), F_DEC(InitiatorDepth, 312, 8),
	F_HEX(RemoteEECN, 320, 24), F_DEC(RemoteCMResponseTimeout, 344, 5),
	F_ENUM(TransportServiceType, 349, 2, mad_transport), F_DEC(EndToEndFlowControl, 351, 1),
	F_HEX(StartingPSN, 352, 24), F_DEC(LocalCMResponseTimeout, 376, 5),
	F_DEC(RetryCount, 381, 3), F_HEX(PartitionKey, 384, 16),
	F_ENUM(PathPacketPayloadMTU, 400, 4, mad_mtu), F_DEC(RDCExists, 404, 1),
	F_DEC(RNRRetryCount, 405, 3), F_DEC(MaxCMRetries, 408, 4), F_DEC(SRQ, 412, 1),
	F_DEC(ExtendedTransportType, 413, 3), REQ_PATH(Primary, 416), REQ_PATH(Alternate, 768),
	F_BYTES(PrivateData, 1120, 736),
};

FIELDS(MRA) = {
	F_HEX(LocalCommID, 0, 32), F_HEX(RemoteCommID, 32, 32),
	F_ENUM(MessageMRAed, 64, 2, mad_mraed), F_DEC(ServiceTimeout, 72, 5),
	F_BYTES(PrivateData, 80, 1776),
};

FIELDS(REJ) = {
	F_HEX(LocalCommID, 0, 32), F_HEX(RemoteCommID, 32, 32),
	F_ENUM(MessageREJected, 64, 2, mad_rejected), F_DEC(RejectInfoLength, 72, 7),
	F_ENUM(Reason, 80, 16, ib_cm_rej_reason), F_BYTES(ARI, 96, 576),
	F_BYTES(PrivateData, 672, 1184),
};

FIELDS(REP) = {
	F_HEX(LocalCommID, 0, 32), F_HEX(RemoteCommID, 32, 32), F_HEX(LocalQ_Key, 64, 32),
	F_HEX(LocalQPN, 96, 24), F_CODED(VendorID, 120, 24, HEX, SCATTERED),
	F_HEX(LocalEECN, 128, 24), F_HEX(StartingPSN, 160, 24),
	F_DEC(ResponderResources, 192, 8), F_DEC(InitiatorDepth, 200, 8),
	F_DEC(TargetACKDelay, 208, 5), F_DEC(FailoverAccepted, 213, 2),
	F_DEC(EndToEndFlowControl, 215, 1), F_DEC(RNRRetryCount, 216, 3), F_DEC(SRQ, 219, 1),
	F_HEX(LocalCAGUID, 224, 64), F_BYTES(PrivateData, 288, 1568),
};

FIELDS(RTU) = {
	F_HEX(LocalCommID, 0, 32), F_HEX(RemoteCommID, 32, 32), F_BYTES(PrivateData, 64, 1792),
};

FIELDS(DREQ) = {
	F_HEX(LocalCommID, 0, 32), F_HEX(RemoteCommID, 32, 32), F_HEX(RemoteQPN, 64, 24),
	F_BYTES(PrivateData, 96, 1760),
};

FIELDS(DREP) = {
	F_HEX(LocalCommID, 0, 32), F_HEX(RemoteCommID, 32, 32), F_BYTES(PrivateData, 64, 1792),
};

FIELDS(SIDR_REQ) = {
	F_HEX(RequestID, 0, 32), F_HEX(PartitionKey, 32, 16), F_HEX(ServiceID, 64, 64),
	F_BYTES(PrivateData, 128, 1728),
};

FIELDS(SIDR_REP) = {
	F_HEX(RequestID, 0, 32), F_ENUM(Status, 32, 8, ib_cm_sidr_status),
	F_DEC(AdditionalInformationLength, 40, 8), F_HEX(QPN, 64, 24), F_HEX(ServiceID, 96, 64),
	F_HEX(Q_Key, 160, 32), F_BYTES(AdditionalInformation, 192, 576),
	F_BYTES(PrivateData, 768, 1088),
};

FIELDS(LAP) = {
	F_HEX(LocalCommID, 0, 32), F_HEX(RemoteCommID, 32, 32), F_HEX(RemoteQPN, 96, 24),
	F_DEC(RemoteCMResponseTimeout, 120, 5), F_DEC(AlternateLocalPortLID, 160, 16),
	F_DEC(AlternateRemotePortLID, 176, 16), F_GID(AlternateLocalPortGID, 192),
	F_GID(AlternateRemotePortGID, 320), F_DEC(AlternateFlowLabel, 448, 20),
	F_DEC(AlternateTrafficClass, 472, 8), F_DEC(AlternateHopLimit, 480, 8),
	F_RATE(AlternatePacketRate, 490), F_DEC(AlternateSL, 496, 4),
	F_DEC(AlternateSubnetLocal, 500, 1), F_DEC(AlternateLocalACKTimeout, 504, 5),
	F_BYTES(PrivateData, 512, 1344),
};

FIELDS(APR) = {
	F_HEX(LocalCommID, 0, 32), F_HEX(RemoteCommID, 32, 32),
	F_DEC(AdditionalInformationLength, 64, 8), F_DEC(APStatus, 72, 8),
	F_BYTES(AdditionalInformation, 96, 576), F_BYTES(PrivateData, 672, 1184),
};

static const struct ibt_mad_attribute ibt_cm_attributes[] = {
	DECODED(0x01, ClassPortInfo), DECODED(0x10, REQ), DECODED(0x11, MRA), DECODED(0x12, REJ),
	DECODED(0x13, REP), DECODED(0x14, RTU), DECODED(0x15, DREQ), DECODED(0x16, DREP),
	DECODED(0x17, SIDR_REQ), DECODED(0x18, SIDR_REP), DECODED(0x19, LAP), DECODED(0x1a, APR),
};

/* rdma_cm's service ID, in a REQ or a SIDR_REQ, and then its header in their private data. */
FIELDS(IPService) = {
	F_ENUM(PortSpace, 96, 16, mad_port_space), F_DEC(DestinationPort, 112, 16),
};

FIELDS(KnownPort) = {
	F_ENUM(Service, 112, 16, mad_service),
};

FIELDS(IPv4) = {
	F_DEC(MajorVersion, 0, 4), F_DEC(MinorVersion, 4, 4), F_DEC(IPVersion, 8, 4),
	F_DEC(SourcePort, 16, 16), F_IPV4(SourceIP, 128), F_IPV4(DestinationIP, 256),
	F_BYTES(ConsumerPrivateData, 288, 1440),
};

FIELDS(IPv6) = {
	F_DEC(MajorVersion, 0, 4), F_DEC(MinorVersion, 4, 4), F_DEC(IPVersion, 8, 4),
	F_DEC(SourcePort, 16, 16), F_GID(SourceIP, 32), F_GID(DestinationIP, 160),
	F_BYTES(ConsumerPrivateData, 288, 1440),
};

/* IPoIB's service ID and private data in a REQ (RFC 4755). */
FIELDS(IPoIB) = {
	F_HEX(ServiceQPN, 104, 24), F_HEX(DatagramQPN, 1128, 24), F_DEC(ReceiveMTU, 1152, 32),
};

/* These count from the start of the protocol's own private data. */
FIELDS(IPoIBReply) = {
	F_HEX(DatagramQPN, 8, 24), F_DEC(ReceiveMTU, 32, 32),
};

/* NVMe's RDMA transport specification. */
FIELDS(NVMeRequest) = {
	F_LE16(RECFMT, 0), F_LE16(QID, 16), F_LE16(HRQSIZE, 32), F_LE16(HSQSIZE, 48),
	F_LE16(CNTLID, 64),
};

FIELDS(NVMeAccept) = {
	F_LE16(RECFMT, 0), F_LE16(CRQSIZE, 16),
};

FIELDS(NVMeReject) = {
	F_LE16(RECFMT, 0),
	{ "STS", 16, 16, IBT_SHOW_ENUM, IBT_ENUM_mad_nvme_status, 0, IBT_CODING_LITTLE_ENDIAN },
};

/* RPC over RDMA (RFC 8797). */
FIELDS(NFS) = {
	F_HEX(FormatIdentifier, 0, 32), F_DEC(Version, 32, 8), F_DEC(RemoteInvalidation, 47, 1),
	F_CODED(SendSize, 48, 8, DECIMAL, KIB_LESS_ONE),
	F_CODED(ReceiveSize, 56, 8, DECIMAL, KIB_LESS_ONE),
};

static const struct ibt_mad_class ibt_mad_classes[] = {
	{ IBT_MAD_CLASS_SUBN_LID_ROUTED, 1, 64, PART("SMP", SMP), ATTRIBUTES(smp) },
	{ IBT_MAD_CLASS_SUBN_DIRECTED_ROUTE, 1, 64, PART("SMP", DirectedSMP), ATTRIBUTES(smp) },
	{ IBT_MAD_CLASS_SUBN_ADM, 2, 56, PART("SA", SA), ATTRIBUTES(sa) },
	{ IBT_MAD_CLASS_PERF_MGMT, 1, 64, { NULL, NULL, 0 }, ATTRIBUTES(perf) },
	{ IBT_MAD_CLASS_CM, 2, 24, { NULL, NULL, 0 }, ATTRIBUTES(cm) },
};

static const struct ibt_mad_part ibt_mad_extras[] = {
	[IBT_PART_COMMON] = PART("MAD", MAD),
	[IBT_PART_RMPP] = PART("RMPP", RMPP),
	[IBT_PART_DATA] = PART("Undecoded", Data),
	[IBT_PART_SMP_DATA] = PART("Undecoded", SMPData),
	[IBT_PART_IP_SERVICE] = PART("IPService", IPService),
	[IBT_PART_IPV4_HEADER] = PART("IPHeader", IPv4),
	[IBT_PART_IPV6_HEADER] = PART("IPHeader", IPv6),
	[IBT_PART_IPOIB_REQ] = PART("IPoIB", IPoIB),
	[IBT_PART_IPOIB_REP] = PART("IPoIB", IPoIBReply),
	[IBT_PART_KNOWN_PORT] = PART("KnownPort", KnownPort),
	[IBT_PART_NVME_REQ] = PART("NVMe", NVMeRequest),
	[IBT_PART_NVME_REP] = PART("NVMe", NVMeAccept),
	[IBT_PART_NVME_REJ] = PART("NVMe", NVMeReject),
	[IBT_PART_NFS] = PART("NFS", NFS),
};
/* clang-format on */

const struct ibt_mad_class *ibt_mad_class_of(s64 id)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(ibt_mad_classes); i++)
		if (ibt_mad_classes[i].id == id)
			return &ibt_mad_classes[i];
	return NULL;
}

const struct ibt_mad_part *ibt_mad_extra(enum ibt_mad_extra which)
{
	return &ibt_mad_extras[which];
}
