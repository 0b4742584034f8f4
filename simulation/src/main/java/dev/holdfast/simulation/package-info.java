/**
 * Runs the decision code of both programs against a model of the kubelet, in virtual time.
 *
 * <p>May use both programs and the test kit.
 */
package dev.holdfast.simulation;
