using Kagami;
using Kagami.Unity;

namespace Potions
{
    public class PotionsManager : NetworkManager
    {
        protected override Schema CreateSchema() => GameSchema.Create();

        protected override void Awake()
        {
            base.Awake();
            Views.RegisterRpc<PlayerController, Drank>((player, drank) => player.OnDrank(drank.Amount));
        }
    }
}
