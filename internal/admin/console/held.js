// What the console says of the events that the check of order holds: those that wait for missing ones, and late ones.

export const positions = ({ from, to }) => (from === to ? `position ${from}` : `positions ${from} to ${to}`);

const replayInstead = "To lose nothing, run millrace outbox replay on the producer instead.";

export const heldMeans = {
  waiting: {
    retry: "This accepts the gap. The waiting events apply without the missing ones, which are set aside as late if they still come. " + replayInstead,
    skip: "This accepts the gap, and gives up on this event too. This consumer will never apply it, and will go on without the missing ones. " +
      `This cannot be undone. ${replayInstead}`,
  },
  late: {
    retry: "This applies a late event out of order, after later events of its key. It may overwrite what they wrote.",
    skip: "This consumer will never apply it. Later events of its key have gone ahead already. This cannot be undone.",
  },
};
