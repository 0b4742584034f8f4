package dev.holdfast.plugin.family.sriov;

/** A device of a pool, with what the selector that matched it first adds to its answer. */
record Member(Candidate device, Selector.Extras extras) {}
