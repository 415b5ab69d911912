#nullable enable
using System.Collections.Generic;

namespace Kagami.Transport
{
    /// <summary>Remembers when the bytes of a stream were sent, until the server confirms them.</summary>
    internal sealed class SendTimes
    {
        // Bytes within Grain of a mark, or past the last of MostMarks, count as sent at the mark before them.
        private const double Grain = 5;
        private const int MostMarks = 4096;

        private readonly Queue<(long Start, double Time)> marks = new Queue<(long, double)>(256);
        private double newest;

        public long Sent { get; private set; }
        public long Confirmed { get; private set; }

        /// <summary>When the first unconfirmed byte was sent, or Never.</summary>
        public double Oldest { get; private set; } = Millis.Never;

        public void Add(int count, double now)
        {
            if (count == 0)
            {
                return;
            }
            if (Confirmed == Sent)
            {
                Oldest = newest = now;
            }
            else if (now - newest >= Grain && marks.Count < MostMarks)
            {
                marks.Enqueue((Sent, newest = now));
            }
            Sent += count;
        }

        public void Confirm(long total)
        {
            Confirmed = total;
            while (marks.Count > 0 && marks.Peek().Start <= total)
            {
                Oldest = marks.Dequeue().Time;
            }
            Oldest = total == Sent ? Millis.Never : Oldest;
        }
    }
}
