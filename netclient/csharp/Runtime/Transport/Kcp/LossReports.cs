#nullable enable
using System;

namespace Kagami.Transport
{
    /// <summary>Numbers our datagrams, measures the loss of the server's, and reads what it reports of ours.</summary>
    internal sealed class LossReports
    {
        /// <summary>Any less is a clean link.</summary>
        public const double LeastLoss = 0.001;

        /// <summary>The least silence that is taken for an outage, which repeats would not mend.</summary>
        public const double Outage = 600;

        private const int Present = 0x8000;
        private const int Memory = 256, LongestRun = 4, MostLate = 32;

        private int samples = 32; // as if so many had arrived, so that an early loss does not count for too much
        private double inbound, reported, heard;
        private byte ours, expected;
        private uint countedLost; // bit i stands for expected-1-i

        public bool ServerReports { get; private set; }

        /// <summary>The loss on the way to the server. One that does not report is assumed to lose as much as we do.</summary>
        public double Outbound => ServerReports ? reported : inbound;

        /// <summary>The loss of the worse direction.</summary>
        public double Worse => Math.Max(inbound, Outbound) is var loss && loss >= LeastLoss ? loss : 0;

        /// <summary>The window field of our next datagram's segments.</summary>
        public ushort Next => (ushort)(Present | ((inbound < LeastLoss ? 0 : Math.Clamp((int)(inbound * 256 + 0.5), 1, 127)) << 8) | ours);

        public void NoteSent() => ours++;

        /// <summary>Takes the window field of a datagram's first segment.</summary>
        public void Take(ushort report, double now)
        {
            if ((report & Present) == 0)
            {
                return;
            }
            ServerReports = true;
            bool afterOutage = now - heard >= Outage;
            heard = now;
            byte number = (byte)report, behind = (byte)(expected - 1 - number), skipped = (byte)(number - expected);
            if (behind < MostLate && !afterOutage)
            {
                if ((countedLost & (1u << behind)) != 0)
                {
                    countedLost &= ~(1u << behind);
                    inbound = Math.Max(0, inbound - 1.0 / samples);
                }
                return;
            }
            int lost = afterOutage && skipped > 1 ? 0 : Math.Min((int)skipped, LongestRun);
            CountArrival(lost);
            countedLost = (skipped < MostLate - 1 ? countedLost << (skipped + 1) : 0) | (((1u << lost) - 1) << 1);
            expected = (byte)(number + 1);
            reported = ((report >> 8) & 127) / 256.0;
        }

        /// <summary>Counts a run of losses, and the arrival that ended it.</summary>
        public void CountArrival(int lost)
        {
            for (int left = Math.Min(lost, LongestRun); left >= 0; left--)
            {
                samples = Math.Min(samples + 1, Memory);
                inbound += ((left > 0 ? 1 : 0) - inbound) / samples;
            }
            inbound = inbound < LeastLoss / 16 ? 0 : inbound;
        }
    }
}
