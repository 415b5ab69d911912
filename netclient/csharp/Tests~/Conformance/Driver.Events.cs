using System;
using System.Linq;
using System.Reflection;
using Kagami.Tests.Suite;

namespace Kagami.Tests.Conformance
{
    internal sealed partial class Driver
    {
        private static Raw Id(NetworkIdentity? identity) => Notation.Number(identity?.NetId ?? 0);

        private void FollowConnection()
        {
            Client.Connected += () => Emit("connect");
            Client.Resumed += () => Emit("resume");
            Client.Transferred += () => Emit("transfer");
            Client.Interrupted += cause => Emit("interrupt", cause.Reason);
            Action<CloseError> ended = error => Emit("disconnect", error.Reason, error.Code, error.Text);
            Client.Disconnected += ended;
            if (rooms == null)
            {
                Client.ConnectFailed += ended;
            }

            Client.SceneChanged += (scene, ready) =>
            {
                loaded = ready;
                Emit("scene", scene);
            };
            Handle<Note>("note");
            Handle<Rumour>("rumour");
            Handle<Order>("order");
            Handle<Knock>("knock");
            Handle<Question>("question");
            Handle<Shout>("shout");
            Handle<Everything>("everything");
        }

        private void Handle<T>(string name) where T : INetworkMessage
        {
            messages.Add(name, typeof(T));
            Client.RegisterHandler<T>(message => Emit("message", name, message));
            Client.RegisterRpc<NetworkIdentity, T>((target, message) => Emit("rpc", Id(target), name, message));
        }

        private void FollowObjects()
        {
            Client.OnSpawn<NetworkIdentity>(spawned =>
            {
                Emit("spawn", Id(spawned), spawned.TypeName, spawned.IsBorn);
                foreach (SyncField field in spawned.SyncFields)
                {
                    Hook(spawned, field.Name);
                }
            });
            Client.OnDespawn<NetworkIdentity>((gone, why) => Emit("despawn", Id(gone), why));
            Client.OnAuthority<NetworkIdentity>((target, owned) => Emit("authority", Id(target), owned));
            Client.OnLocalPlayer<NetworkIdentity>((target, local) => Emit("player", Id(target), local));
            Client.OnCorrection<NetworkIdentity>(
                (target, correction) => Emit("correction", Id(target), correction.Cause, correction.Distance));
        }

        /// <summary>Subscribes to the generated class's event for a field, or to that of its collection.</summary>
        private void Hook(NetworkIdentity target, string field)
        {
            PropertyInfo property = Property(target, field);
            EventInfo? changed = target.GetType().GetEvent(property.Name + "Changed");
            (object source, string factory) = changed != null
                ? (target, nameof(ChangeHook))
                : (property.GetValue(target), nameof(EditHook));
            changed ??= source.GetType().GetEvent("Changed");
            Type[] types = source == target
                ? new[] { property.PropertyType }
                : changed.EventHandlerType.GenericTypeArguments[0].GenericTypeArguments;
            MethodInfo make = typeof(Driver).GetMethod(factory, BindingFlags.NonPublic | BindingFlags.Instance).MakeGenericMethod(types);
            changed.AddMethod.Invoke(source, new[] { make.Invoke(this, new object[] { target, field }) });
        }

        private Action<T, T> ChangeHook<T>(NetworkIdentity target, string field) =>
            (old, now) => Emit("change", Id(target), field, old, now);

        private Action<Edit<TKey, TValue>> EditHook<TKey, TValue>(NetworkIdentity target, string field) => edit => Emit(
            "edit", Id(target), field, edit.Operation, edit.Key,
            edit.Operation == EditOperation.Added ? null : (object?)edit.Old, edit.Operation == EditOperation.Removed ? null : (
                object?)edit.New);

        private void Look()
        {
            Emit("status", Notation.Object(
                ("connected", Client.IsConnected), ("interrupted", Client.IsInterrupted), ("scene", Client.Scene),
                ("tick", Notation.Number(Client.TickNumber)), ("player", Id(Client.LocalPlayer)), ("pending", Client.PendingSpawns),
                ("serverTime", Client.ServerTime.TotalSeconds), ("delay", Client.InterpolationDelay.TotalSeconds), (
                    "rtt", Client.Rtt.TotalSeconds)));
            foreach (NetworkIdentity o in Client.Objects<NetworkIdentity>())
            {
                NetworkPose drawn = o.Interpolated;
                Emit("object", Id(o), Notation.Object(
                    ("type", o.TypeName), ("owned", o.IsOwned), ("team", o.Team), ("scene", o.Scene), ("parent", Id(o.Parent)),
                    ("position", o.Position), ("rotation", o.Rotation), ("drawnPosition", drawn.Position), (
                        "drawnRotation", drawn.Rotation),
                    ("fields", Fields(o, "")), ("drawnFields", Fields(o, "Interpolated"))));
            }
        }

        private static Raw Fields(NetworkIdentity target, string prefix) => Notation.Object((
            from field in target.SyncFields
            let property = Property(target, field.Name, prefix)
            where property != null
            select (field.Name, (object?)property.GetValue(target))).ToArray());
    }
}
