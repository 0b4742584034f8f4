/**
 * Carries out repairs within the restart budget, and holds a rollout back until the new pod serves.
 */
package dev.holdfast.watchdog.act;
