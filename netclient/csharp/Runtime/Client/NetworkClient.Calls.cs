#nullable enable
using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;
using Kagami.Wire;

namespace Kagami
{
    public sealed partial class NetworkClient
    {
        private readonly Dictionary<MessageType, MessageHandlers> handlers = new();

        /// <summary>Sets the handler of plain messages of a type. A message or an RPC that has no handler is skipped.</summary>
        /// <exception cref="InvalidOperationException">The message has one already.</exception>
        public void RegisterHandler<T>(Action<T> handler) where T : INetworkMessage
        {
            MessageType<T> type = Schema.MessageOf<T>();
            MessageHandlers its = HandlersOf(type);
            if (its.Plain != null)
            {
                throw new InvalidOperationException($"The message {type.Name} has a handler already.");
            }

            its.Plain = body => Callbacks.Run(handler, type.Codec.Decode(body));
        }

        /// <summary>
        /// Sets the handler of an RPC on the objects of a type. For each object the handler of its exact class runs, or
        /// else the first one for an interface or a base class of it.
        /// </summary>
        /// <exception cref="InvalidOperationException">The RPC has one for that type already.</exception>
        public void RegisterRpc<T, TMessage>(Action<T, TMessage> handler)
            where T : class
            where TMessage : INetworkMessage
        {
            MessageType<TMessage> type = Schema.MessageOf<TMessage>();
            MessageHandlers its = HandlersOf(type);
            if (its.Rpcs.Exists(rpc => rpc.Target == typeof(T)))
            {
                throw new InvalidOperationException($"The RPC {type.Name} has a handler for {typeof(T)} already.");
            }

            its.Rpcs.Add(
                (typeof(T), target => target is T, (target, body) => Callbacks.Run(handler, (target as T)!, type.Codec.Decode(body))));
        }

        /// <summary>Removes all the handlers of a message, as a plain message and as an RPC.</summary>
        public void UnregisterHandler<T>() where T : INetworkMessage => handlers.Remove(Schema.MessageOf<T>());

        /// <summary>Sends the server a message. Whatever it throws, the connection stays.</summary>
        /// <exception cref="InvalidOperationException">The client is not connected, or the server does not know the message.</exception>
        /// <exception cref="ArgumentException">The message is past the server's size limit, or cannot be encoded.</exception>
        public void Send<T>(T message) where T : INetworkMessage => Admitted().SendCall(CallForm.Message, 0, message);

        /// <summary>
        /// Sends a message and awaits its reply. It throws as <see cref="Send"/> does. The task fails with a
        /// <see cref="RequestFailedException"/> from the server's handler, a <see cref="TimeoutException"/>, a
        /// <see cref="ConnectionClosedException"/>, or an <see cref="System.IO.InvalidDataException"/> for a reply of another
        /// type. Cancelling ends the wait in the next tick, and does not stop the server's handler.
        /// </summary>
        public Task<TReply> RequestAsync<TReply>(
            INetworkMessage request, CancellationToken cancellationToken = default) where TReply : INetworkMessage
        {
            if (cancellationToken.IsCancellationRequested)
            {
                return Task.FromCanceled<TReply>(cancellationToken);
            }

            var task = new TaskCompletionSource<TReply>();
            Request<TReply>(request, (reply, error) => task.Settle(reply, error), cancellationToken);
            return task.Task;
        }

        /// <summary>Unless it throws, it calls done exactly once, in a later tick.</summary>
        internal void Request<TReply>(
            INetworkMessage request, Action<TReply, Exception?> done, CancellationToken cancellationToken = default)
        {
            MessageType<TReply> reply = Schema.MessageOf<TReply>();
            Session admitted = Admitted();
            admitted.SendCall(CallForm.Request, admitted.Requests.Next, request);
            admitted.Requests.Add(new Request<TReply>(reply, done, Callbacks) { Sent = Config.Now(), Cancellation = cancellationToken });
        }

        /// <summary>Runs the handler of a message, or with a target that of an RPC. It throws if the body is malformed.</summary>
        internal void Handle(MessageType type, NetworkIdentity? target, ArraySegment<byte> body)
        {
            if (!handlers.TryGetValue(type, out MessageHandlers? its))
            {
                return;
            }

            if (target == null)
            {
                its.Plain?.Invoke(body);
                return;
            }
            Action<NetworkIdentity, ArraySegment<byte>>? chosen = null;
            foreach (var rpc in its.Rpcs)
            {
                if (rpc.Target == target.GetType() || (chosen == null && rpc.Matches(target)))
                {
                    chosen = rpc.Handle;
                }
            }
            chosen?.Invoke(target, body);
        }

        private MessageHandlers HandlersOf(MessageType type) =>
            handlers.TryGetValue(type, out MessageHandlers? its) ? its : handlers[type] = new MessageHandlers();

        private sealed class MessageHandlers
        {
            public Action<ArraySegment<byte>>? Plain { get; set; }

            public List<(Type Target, Func<NetworkIdentity, bool> Matches, Action<NetworkIdentity, ArraySegment<byte>> Handle)> Rpcs { get; } =
                new();
        }
    }
}
