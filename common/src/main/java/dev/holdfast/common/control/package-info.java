/** What both ends of the control protocol must compute alike. */
package dev.holdfast.common.control;
