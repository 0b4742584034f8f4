/**
 * What a program needs to start and stop: flags, environment variables, signals, and checks of
 * thread ownership.
 */
package dev.holdfast.common.process;
