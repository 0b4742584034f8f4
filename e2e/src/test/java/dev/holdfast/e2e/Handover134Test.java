package dev.holdfast.e2e;

class Handover134Test extends HandoverScenarios {}
