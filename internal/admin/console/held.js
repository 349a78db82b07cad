// What the console says of the events that the check of order holds: those that wait for missing ones, and late ones.

export const positions = ({ from, to }) => (from === to ? `position ${from}` : `positions ${from} to ${to}`);
