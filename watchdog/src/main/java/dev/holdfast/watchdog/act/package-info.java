/**
 * Carries out repairs within the restart budget, holds a rollout back until the new pod serves, and
 * reports on the last reboot.
 *
 * <p>May use {@code allocatable}, {@code diagnose}, {@code kube}, {@code observe}, {@code status},
 * {@code thirdparty} and the common module.
 */
package dev.holdfast.watchdog.act;
