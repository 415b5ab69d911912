#nullable enable
using System;
using System.Collections.Generic;

namespace Kagami
{
    /// <summary>
    /// Holds the unreliable calls that have overtaken the welcome, or their object's spawn. A call that is late, and whose
    /// object has gone, looks the same, and waits until it expires. Past any bound the oldest are lost, as unreliable ones may be.
    /// </summary>
    internal sealed class EarlyCalls
    {
        /// <summary>Long enough for a lost frame to be sent again several times.</summary>
        private const long MaxWait = Nanoseconds.Second;
        private const int MaxCount = 4096;
        private const int MaxBytes = 1 << 20;

        private readonly Queue<(ulong Target, byte[] Payload, long Arrived)> waiting = new();
        private int bytes;

        public bool Any => waiting.Count > 0;

        /// <summary>The target is the netId that the payload waits for, or 0 for the welcome.</summary>
        public void Hold(ulong target, byte[] payload, long arrived)
        {
            waiting.Enqueue((target, payload, arrived));
            bytes += payload.Length;
            while (waiting.Count > MaxCount || bytes > MaxBytes)
            {
                Dequeue();
            }
        }

        public void Expire(long now)
        {
            while (Any && now - waiting.Peek().Arrived > MaxWait)
            {
                Dequeue();
            }
        }

        /// <summary>Removes and returns the calls that need wait no longer.</summary>
        public List<(byte[] Payload, long Arrived)> Take(World world)
        {
            var taken = new List<(byte[], long)>();
            for (int count = waiting.Count; count > 0; count--)
            {
                (ulong target, byte[] payload, long arrived) = Dequeue();
                if (target == 0 || world.Latest(target) != null)
                {
                    taken.Add((payload, arrived));
                }
                else
                {
                    Hold(target, payload, arrived);
                }
            }
            return taken;
        }

        private (ulong Target, byte[] Payload, long Arrived) Dequeue()
        {
            bytes -= waiting.Peek().Payload.Length;
            return waiting.Dequeue();
        }
    }
}
