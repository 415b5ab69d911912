#nullable enable
using System;

namespace Kagami.Transport
{
    /// <summary>Decides how often a segment is sent again without waiting, so that a loss costs no round trip.</summary>
    internal sealed class RepeatBudget
    {
        // A repeat rides on any datagram from Gap after the last copy, and goes alone at Delay.
        public const double Gap = 10, Delay = 45;

        // Only the newest segments are repeated, and none with a large transfer behind it.
        public const int Newest = 16;
        private const int MostBacklog = 3 * Segment.MostData;

        /// <summary>A round trip this far over the least means a queue, which repeats would make worse.</summary>
        public const double QueueDelay = 70;

        private const double NewLink = 3000;
        private const int MostCredit = 2 * Segment.BytesPerDatagram;

        private readonly LossReports loss;
        private readonly RoundTrip roundTrip;
        private int credit; // bytes

        public RepeatBudget(LossReports loss, RoundTrip roundTrip) => (this.loss, this.roundTrip) = (loss, roundTrip);

        private bool Congested => roundTrip.Smoothed - roundTrip.Least >= QueueDelay;

        /// <summary>Returns the most repeats for a segment that is about to be sent or resent, and earns their bytes.</summary>
        public int Plan(int size, int backlog, double now)
        {
            // Until a link has shown whether it loses anything, a loss that would take long to mend is assumed.
            bool untried = now < NewLink && size <= Segment.MostData / 4 && roundTrip.Smoothed > 2 * Delay;
            var (repeats, earning) = Math.Max(loss.Outbound, untried ? LossReports.LeastLoss : 0) switch
            {
                _ when backlog > MostBacklog || Congested => (0, 0),
                < LossReports.LeastLoss or > 0.33 => (0, 0),
                < 0.01 => (1, 1),
                < 0.07 => (2, 1.35),
                _ => (3, 3.0),
            };
            credit = Math.Min(credit + (int)(earning * (size + 2 * Segment.HeaderSize)), MostCredit);
            return repeats;
        }

        /// <summary>Pays for a repeat if it may be sent. A segment's first needs no credit.</summary>
        public bool TrySpend(int size, bool first)
        {
            int cost = Segment.HeaderSize + size;
            if (Congested || (!first && credit < cost))
            {
                return false;
            }
            credit = Math.Max(credit - cost, -MostCredit);
            return true;
        }
    }
}
