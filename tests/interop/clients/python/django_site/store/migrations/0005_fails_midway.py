from django.db import migrations, models


def sell_out(apps, _):
    apps.get_model("store", "Item").objects.update(stock=0)


class Migration(migrations.Migration):
    dependencies = [("store", "0004_names")]
    operations = [
        migrations.CreateModel("Supplier", [("id", models.BigAutoField(primary_key=True))]),
        migrations.AddField("Item", "color", models.TextField(default="red", db_index=True)),
        migrations.RemoveField("Item", "code"),
        migrations.RunPython(sell_out),
        # Every item now has the same stock.
        migrations.AlterField("Item", "stock", models.IntegerField(unique=True)),
    ]
