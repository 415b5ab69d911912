#nullable enable
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Threading;
using System.Threading.Tasks;

namespace Kagami.Transport
{
    internal static class Tcp
    {
        /// <summary>How long one of a name's addresses is tried alone, before the next is tried as well.</summary>
        private const int HeadStart = 300;

        /// <summary>Blocks until one of the host's addresses answers. Cancelling closes the socket, then or later.</summary>
        public static Stream Connect(Target target, CancellationToken cancel)
        {
            var candidates = new Queue<IPEndPoint>(target.Address.Resolve(target.Limits));
            var attempts = new List<Task<Socket>>();
            using var losers = CancellationTokenSource.CreateLinkedTokenSource(cancel);
            string? failure = null;
            while (candidates.Count + attempts.Count > 0)
            {
                if (candidates.TryDequeue(out IPEndPoint? next))
                {
                    attempts.Add(Task.Factory.StartNew(() => Open(next, losers.Token), cancel, TaskCreationOptions.LongRunning, TaskScheduler.Default));
                }
                int done = Task.WaitAny(attempts.ToArray<Task>(), candidates.Count > 0 ? HeadStart : Timeout.Infinite, CancellationToken.None);
                if (done < 0)
                {
                    continue;
                }
                Task<Socket> attempt = attempts[done];
                attempts.RemoveAt(done);
                if (attempt.Status == TaskStatus.RanToCompletion)
                {
                    losers.Cancel();
                    attempts.ForEach(loser => loser.ContinueWith(Discard, TaskScheduler.Default));
                    cancel.Register(attempt.Result.Dispose);
                    return new NetworkStream(attempt.Result, true);
                }
                failure ??= attempt.Exception?.GetBaseException().Message;
            }
            throw new LinkException(CloseReason.Network, $"connecting to {target.Address.HostAndPort}: {failure}");
        }

        // One asynchronous call would make every later blocking read of the socket allocate.
        private static Socket Open(IPEndPoint server, CancellationToken cancel)
        {
            var socket = new Socket(server.AddressFamily, SocketType.Stream, ProtocolType.Tcp);
            try
            {
                using CancellationTokenRegistration abort = cancel.Register(socket.Dispose);
                socket.NoDelay = true;
                socket.Connect(server);
                return socket;
            }
            catch
            {
                socket.Dispose();
                throw;
            }
        }

        private static void Discard(Task<Socket> attempt)
        {
            if (attempt.Exception == null && !attempt.IsCanceled)
            {
                attempt.Result.Dispose();
            }
        }
    }
}
