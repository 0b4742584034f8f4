/**
 * Carries out repairs within the restart budget, and holds a rollout back until the new pod serves.
 *
 * <p>May use {@code alarm}, {@code allocatable}, {@code expect}, {@code kube}, {@code observe},
 * {@code status}, {@code thirdparty} and the common module.
 */
package dev.holdfast.watchdog.act;
