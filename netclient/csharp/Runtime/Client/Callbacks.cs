#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.ExceptionServices;

namespace Kagami
{
    /// <summary>The handlers of one event. Unlike a multicast delegate's, each runs even if one before it throws.</summary>
    internal struct Listeners<T> where T : Delegate
    {
        /// <summary>It is replaced and never changed, so a handler may add and remove others.</summary>
        private T[]? handlers;

        public readonly bool Any => handlers?.Length > 0;

        public readonly T[] Handlers => handlers ?? Array.Empty<T>();

        public void Add(T? handler) => handlers = handler == null ? handlers : Handlers.Append(handler).ToArray();

        public void Remove(T? handler)
        {
            int index = Array.LastIndexOf(Handlers, handler);
            handlers = Handlers.Where((_, i) => i != index).ToArray();
        }
    }

    /// <summary>Runs the game's code. It keeps what that throws until the client has done the rest of its work.</summary>
    internal sealed class Callbacks
    {
        private List<Exception>? thrown;

        public void Keep(Exception exception) => (thrown ??= new()).Add(exception);

        /// <summary>Throws what was kept: a single exception as it is, and several together.</summary>
        public void Rethrow()
        {
            if (thrown is not List<Exception> all)
            {
                return;
            }

            thrown = null;
            if (all.Count == 1)
            {
                ExceptionDispatchInfo.Throw(all[0]);
            }

            throw new AggregateException("Several of the client's callbacks threw.", all);
        }

        public void Run(Action action) => Run(run => run(), action);

        public void Run<T>(Action<T> handler, T argument)
        {
            try
            {
                handler(argument);
            }
            catch (Exception exception)
            {
                Keep(exception);
            }
        }

        public void Run<T1, T2>(Action<T1, T2> handler, T1 first, T2 second)
        {
            try
            {
                handler(first, second);
            }
            catch (Exception exception)
            {
                Keep(exception);
            }
        }

        public void Raise(Listeners<Action> listeners)
        {
            foreach (Action handler in listeners.Handlers)
            {
                Run(handler);
            }
        }

        public void Raise<T>(Listeners<Action<T>> listeners, T argument)
        {
            foreach (Action<T> handler in listeners.Handlers)
            {
                Run(handler, argument);
            }
        }

        public void Raise<T1, T2>(Listeners<Action<T1, T2>> listeners, T1 first, T2 second)
        {
            foreach (Action<T1, T2> handler in listeners.Handlers)
            {
                Run(handler, first, second);
            }
        }
    }

    /// <summary>The callbacks for one thing that happens to objects, each for the objects of some type.</summary>
    internal sealed class ObjectEvent<TArgument>
    {
        private Listeners<Action<NetworkIdentity, TArgument>> listeners;

        public IDisposable Add<T>(Action<T, TArgument> callback) where T : class
        {
            if (callback == null)
            {
                throw new ArgumentNullException(nameof(callback));
            }

            var subscription = new Subscription(this);
            subscription.Handler = (identity, argument) =>
            {
                if (subscription.Handler != null && identity is T typed)
                {
                    callback(typed, argument);
                }
            };
            listeners.Add(subscription.Handler);
            return subscription;
        }

        public void Raise(Callbacks callbacks, Replica replica, TArgument argument)
        {
            if (replica.Identity != null)
            {
                callbacks.Raise(listeners, replica.Identity, argument);
            }
        }

        private sealed class Subscription : IDisposable
        {
            private readonly ObjectEvent<TArgument> source;

            public Subscription(ObjectEvent<TArgument> source) => this.source = source;

            public Action<NetworkIdentity, TArgument>? Handler { get; set; }

            public void Dispose()
            {
                source.listeners.Remove(Handler);
                Handler = null;
            }
        }
    }
}
