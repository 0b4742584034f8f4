/**
 * What a program needs to start and stop: flags, environment variables, signals, and checks of
 * thread ownership.
 *
 * <p>May use {@code text} and {@code time}.
 */
package dev.holdfast.common.process;
