/** Runs the decision code of both programs against a model of the kubelet, in virtual time. */
package dev.holdfast.simulation;
