package dev.holdfast.watchdog.observe;

import java.time.Duration;

/**
 * What /proc says of the plugin's process at one moment.
 *
 * @param runnable whether one of its threads runs, or waits for a CPU
 * @param cpu the CPU time that it has used since its start
 */
public record ProcessSample(long pid, boolean runnable, Duration cpu) {}
