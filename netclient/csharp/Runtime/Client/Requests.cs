#nullable enable
using System;
using System.Collections.Generic;
using System.IO;
using System.Threading;
using System.Threading.Tasks;
using Kagami.Wire;

namespace Kagami
{
    internal abstract class Request
    {
        /// <summary>Not counting interruptions since.</summary>
        public long Sent { get; set; }

        public CancellationToken Cancellation { get; set; }

        public ulong Number { get; set; }

        public abstract void Answer(MessageType? type, ArraySegment<byte> body);

        public abstract void Fail(Exception error);
    }

    internal sealed class Request<TReply> : Request
    {
        private readonly MessageType<TReply> reply;
        private readonly Action<TReply, Exception?> done;
        private readonly Callbacks callbacks;

        public Request(MessageType<TReply> reply, Action<TReply, Exception?> done, Callbacks callbacks) =>
            (this.reply, this.done, this.callbacks) = (reply, done, callbacks);

        public override void Answer(MessageType? type, ArraySegment<byte> body)
        {
            if (type != reply)
            {
                Fail(new InvalidDataException($"The server's reply is not a {reply.Name}."));
                return;
            }
            try
            {
                callbacks.Run(done, reply.Codec.Decode(body), null);
            }
            catch (ConnectionClosedException malformed)
            {
                // it is only this request's error
                Fail(new InvalidDataException($"The server's {reply.Name} is malformed: {malformed.Error.Text}."));
            }
        }

        public override void Fail(Exception error) => callbacks.Run(done, default!, error);
    }

    internal static class TaskOutcomes
    {
        public static void Settle<T>(this TaskCompletionSource<T> task, T result, Exception? error)
        {
            if (error == null)
            {
                task.TrySetResult(result);
            }
            else if (error is OperationCanceledException cancelled)
            {
                task.TrySetCanceled(cancelled.CancellationToken);
            }
            else
            {
                task.TrySetException(error);
            }
        }
    }

    /// <summary>The requests that await an outcome. They are numbered in the order sent, which is also that of their deadlines.</summary>
    internal sealed class Requests
    {
        private readonly LinkedList<Request> waiting = new();
        private readonly Dictionary<ulong, LinkedListNode<Request>> byNumber = new();

        public ulong Next { get; private set; }

        public void Add(Request request)
        {
            request.Number = Next++;
            byNumber.Add(request.Number, waiting.AddLast(request));
        }

        public void Answer(Call call, MessageType? type) => Take(call.Target)?.Answer(type, call.Body);

        public void Fail(Call call)
        {
            (int code, string text) = call.ReadFailure();
            Take(call.Target)?.Fail(new RequestFailedException(code, text));
        }

        public void Expire(long now, TimeSpan timeout)
        {
            while (waiting.First?.Value is Request oldest && now - oldest.Sent >= Nanoseconds.Of(timeout))
            {
                Take(oldest.Number)!.Fail(new TimeoutException($"The server did not reply within {timeout}."));
            }
        }

        /// <summary>Tokens are polled, so that a task completes on the client's thread whoever cancels it.</summary>
        public void Cancel()
        {
            for (LinkedListNode<Request>? node = waiting.First, next; node != null; node = next)
            {
                next = node.Next;
                if (node.Value.Cancellation.IsCancellationRequested)
                {
                    Take(node.Value.Number)!.Fail(new OperationCanceledException(node.Value.Cancellation));
                }
            }
        }

        /// <summary>Takes an interruption off the time that each request has waited.</summary>
        public void Postpone(long from, long to)
        {
            foreach (Request request in waiting)
            {
                request.Sent = to - Math.Max(0, from - request.Sent);
            }
        }

        public void FailBefore(ulong number, CloseError reason)
        {
            while (waiting.First?.Value is Request oldest && oldest.Number < number)
            {
                Take(oldest.Number)!.Fail(new ConnectionClosedException(reason));
            }
        }

        private Request? Take(ulong number)
        {
            if (!byNumber.Remove(number, out LinkedListNode<Request>? node))
            {
                return null;
            }

            waiting.Remove(node);
            return node.Value;
        }
    }
}
