package dev.holdfast.plugin.sriov;

/** A device of a pool, with what the selector that matched it first adds to its answer. */
record Member(Candidate device, Selector.Extras extras) {}
