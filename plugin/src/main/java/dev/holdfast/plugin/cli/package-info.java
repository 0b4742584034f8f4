/**
 * Turns the command line into a command, and runs {@code check} and {@code capture}.
 *
 * <p>May use {@code capture}, {@code config}, {@code family}, {@code family.generic}, {@code host},
 * {@code inventory}, {@code model}, {@code ownership} and the common module.
 */
package dev.holdfast.plugin.cli;
